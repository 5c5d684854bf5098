// Turns a stretch of a parallel-coordinates axis into a condition of the leaderboard's filter. The server draws it.

import { go, withArguments } from "./page.js";

/**
 * As parallel.go writes it.
 * @typedef {object} Axis
 * @property {string} key
 * @property {number} low
 * @property {number} high
 * @property {boolean} log
 * @property {string[] | null} values as a filter names them, if the axis is a list
 * @property {string} others the filter without this axis
 *
 * @typedef {[number, number]} Stretch shares of an axis's length, from its foot
 */

/** @type {(share: number) => number} */
const clamp = (share) => Math.max(0, Math.min(1, share));

/** @type {(handle: SVGRectElement) => Axis} */
const axisOf = (handle) => JSON.parse(handle.dataset.axis ?? "");

/**
 * @param {Axis} axis
 * @param {Stretch} stretch
 * @returns {string} empty if the stretch holds no value
 */
function condition({ key, low, high, log, values }, [from, to]) {
  if (values) {
    const within = values.filter((_, i) => (i + 0.5) / values.length >= from && (i + 0.5) / values.length <= to);
    return within.length > 0 ? `${key}=${within.join(",")}` : "";
  }
  /** @param {number} share */
  const at = (share) => (log ? low * (high / low) ** share : low + share * (high - low));
  /** @param {number} share Its value gets the digits that tell it from the next pixel's. */
  const rounded = (share) => {
    const digits = Math.ceil(Math.log10(Math.abs(at(share) / (at(share + 0.002) - at(share)))));
    return Number(at(share).toPrecision(Math.max(1, Math.min(digits + 1, 15))));
  };
  return `${key}=${rounded(from)}..${rounded(to)}`;
}

/**
 * @param {SVGRectElement} handle
 * @param {Stretch | null} stretch null to let go of the axis
 * @param {boolean} replace
 */
function brush(handle, stretch, replace) {
  const axis = axisOf(handle);
  const filter = `${axis.others} ${stretch ? condition(axis, stretch) : ""}`.trim();
  go(withArguments({ "ranks.filter": filter ? [filter] : [], ranks: [] }), { replace });
}

/**
 * @param {SVGRectElement} handle
 * @param {number} y in the window
 */
function shareAt(handle, y) {
  const box = handle.getBoundingClientRect();
  return clamp((box.bottom - y) / box.height);
}

/**
 * @param {SVGRectElement} handle
 * @param {PointerEvent} down
 */
function drag(handle, down) {
  down.preventDefault();
  handle.focus({ preventScroll: true });
  const origin = shareAt(handle, down.clientY);
  const { x, y, width, height } = handle.getBBox();
  // The outline lies outside the figure's parts, which may be merged anew during the drag.
  const outline = document.createElementNS("http://www.w3.org/2000/svg", "path");
  outline.setAttribute("fill-opacity", "0.2");
  const dragging = new AbortController();
  /** @type {(event: PointerEvent) => Stretch} */
  const stretchTo = (event) => {
    const share = shareAt(handle, event.clientY);
    return [Math.min(origin, share), Math.max(origin, share)];
  };
  const finish = () => {
    dragging.abort();
    outline.remove();
  };
  /** @param {PointerEvent} event */
  const onMove = (event) => {
    const [from, to] = stretchTo(event);
    outline.setAttribute("d", `M${x + width / 2 - 7} ${y + (1 - to) * height}h14v${(to - from) * height}h-14z`);
    handle.ownerSVGElement?.append(outline);
  };
  /** @param {PointerEvent} event */
  const onUp = (event) => {
    finish();
    brush(handle, Math.abs(event.clientY - down.clientY) < 4 ? null : stretchTo(event), false);
  };
  addEventListener("pointermove", onMove, { signal: dragging.signal });
  addEventListener("pointerup", onUp, { signal: dragging.signal });
  addEventListener("pointercancel", finish, { signal: dragging.signal });
}

/**
 * Returns the steps of an axis that its brush covers, or null if it has none.
 * @param {SVGRectElement} handle
 * @param {number} steps
 * @returns {[number, number] | null}
 */
function brushedSteps(handle, steps) {
  const boxes = [...(handle.parentElement?.querySelectorAll(".brush") ?? [])].map((e) => e.getBoundingClientRect());
  if (boxes.length === 0) return null;
  const shares = boxes.flatMap((box) => [shareAt(handle, box.top), shareAt(handle, box.bottom)]);
  return [Math.round(Math.min(...shares) * steps), Math.round(Math.max(...shares) * steps)];
}

/**
 * The arrows move the brush a step, and with Shift only its top. The first press starts one at that end of the axis.
 * @param {SVGRectElement} handle
 * @param {KeyboardEvent} event
 */
function nudge(handle, event) {
  if (event.key === "Escape") return brush(handle, null, false);
  const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  const steps = axisOf(handle).values?.length ?? 10;
  const current = brushedSteps(handle, steps);
  const first = Math.ceil(steps / 4);
  let [from, to] = current ?? (direction > 0 ? [steps - first, steps] : [0, first]);
  if (current && event.shiftKey) {
    to = Math.max(from + 1, Math.min(to + direction, steps));
  } else if (current && from + direction >= 0 && to + direction <= steps) {
    from += direction;
    to += direction;
  }
  brush(handle, [from / steps, to / steps], current !== null);
}

export function listenForBrushes() {
  document.addEventListener("pointerdown", (event) => {
    if (event.target instanceof SVGRectElement && event.target.dataset.axis) drag(event.target, event);
  });
  document.addEventListener("keydown", (event) => {
    if (event.target instanceof SVGRectElement && event.target.dataset.axis) nudge(event.target, event);
  });
}
