// Joins the controls to the address, which holds all of a view's state. See page.js.

import { listenForBrushes } from "./brush.js";
import { chart } from "./chart.js";
import { go, start, withArguments } from "./page.js";
import { picture } from "./picture.js";

/**
 * Follows a link to another view of this page without leaving it, so that focus and scrolling stay.
 * @param {MouseEvent} event
 */
function onClick(event) {
  const link = event.target instanceof Element && event.target.closest("main a[href]:not([download])");
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (link instanceof HTMLAnchorElement && plain && link.pathname === location.pathname) {
    event.preventDefault();
    go(new URL(link.href));
  }
}

/**
 * Applies a filter as it is typed, or a box as it is ticked.
 * @param {Event} event
 */
function onInput(event) {
  const input = event.target;
  if (!(input instanceof HTMLInputElement)) return;
  if (input.type === "search") {
    const changes = { [input.name]: input.value ? [input.value] : [], [input.dataset.firstRow ?? ""]: [] };
    go(withArguments(changes), { replace: true });
    return;
  }
  // Until the address names some, the server's choice is the one to change.
  const named = new URL(location.href).searchParams.getAll(input.name);
  /** @type {string[]} */
  const byDefault = JSON.parse(input.closest("[data-chosen]")?.getAttribute("data-chosen") ?? "null") ?? [];
  const others = (named.length > 0 ? named : byDefault).filter((value) => value !== input.value);
  go(withArguments({ [input.name]: input.checked ? [...others, input.value] : others }));
}

document.addEventListener("click", onClick);
document.addEventListener("input", onInput);
listenForBrushes();
start({ chart, picture });
