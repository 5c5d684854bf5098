// Draws a metric against iterations, with values under the pointer or the keyboard's cursor, and zoom.

import { go, withArguments } from "./page.js";

/**
 * As chart.go writes them.
 * @typedef {object} Series
 * @property {string} name
 * @property {string} colour
 * @property {number[]} dash
 * @property {number[]} iterations
 * @property {number[]} mean
 * @property {number[]} least
 * @property {number[]} most
 *
 * @typedef {object} Spec
 * @property {string} metric
 * @property {boolean} log
 * @property {[number, number] | null} zoom
 * @property {number | null} baseline
 * @property {Series[]} series
 * @property {[number, number]} range of the upright axis
 * @property {number[]} ticks
 * @property {string[]} labels
 */

const FONT = "12px system-ui, sans-serif";
/** Each series is three of uPlot's, after the iterations: its mean, least and most. */
const COLUMNS = 3;

/** @type {Map<HTMLElement, Chart>} */
const charts = new Map();

/** @type {import("./page.js").Widget} */
export function chart(element) {
  for (const [owner, each] of charts) {
    if (!owner.isConnected) {
      each.destroy();
      charts.delete(owner);
    }
  }
  if (!charts.has(element)) charts.set(element, new Chart(element));
  charts.get(element)?.update();
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  for (const each of charts.values()) each.plot?.redraw(false, true);
});

/** @type {(name: string) => () => string} */
const themed = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);

/** @type {(pixels: number[]) => number[]} */
const scaled = (pixels) => pixels.map((length) => length * devicePixelRatio);

/** @type {(value: number, digits: number) => string} */
function format(value, digits) {
  const size = Math.abs(value);
  if (size >= 1e10 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** @param {[number, number] | null} range of iterations, or null for all */
function zoomTo(range) {
  const first = range && Math.max(0, Math.floor(range[0]));
  const zoom = range && first !== null ? [`${first}..${Math.max(first + 1, Math.ceil(range[1]))}`] : [];
  go(withArguments({ zoom }));
}

/**
 * @param {string} text
 * @param {string} [colour]
 */
function span(text, colour = "") {
  const element = document.createElement("span");
  element.textContent = text;
  element.style.color = colour;
  return element;
}

class Chart {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.key = "";
    /** What cannot change without a new plot. */
    this.shape = "";
    /** @type {Spec} */
    this.spec = JSON.parse(element.dataset.key ?? "");
    /** @type {uPlot | undefined} */
    this.plot = undefined;
    this.readout = document.createElement("div");
    this.readout.className = "readout";
    this.readout.ariaLive = "polite";
    this.sizes = new ResizeObserver(() => {
      if (this.plot && this.plot.width !== element.clientWidth) this.plot.setSize(this.size());
    });
    this.sizes.observe(element);
    element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("blur", () => this.plot?.setCursor({ left: -10, top: -10 }));
  }

  destroy() {
    this.sizes.disconnect();
    this.plot?.destroy();
  }

  size() {
    return { width: this.element.clientWidth, height: this.element.clientHeight };
  }

  update() {
    if (this.key === this.element.dataset.key) return;
    this.key = this.element.dataset.key ?? "";
    const spec = (this.spec = /** @type {Spec} */ (JSON.parse(this.key)));
    const data = uPlot.join(spec.series.map((s) => [s.iterations, s.mean, s.least, s.most]));
    const shape = JSON.stringify([spec.metric, spec.log, spec.series.map((s) => [s.colour, s.dash])]);
    if (this.plot && shape === this.shape) {
      this.plot.setData(data);
      return;
    }
    this.shape = shape;
    this.plot?.destroy();
    this.plot = new uPlot(this.options(), data, this.element);
    this.plot.over.append(this.readout);
  }

  /** @returns {uPlot.Options} */
  options() {
    const { series, log } = this.spec;
    const edge = { width: 0, spanGaps: true, points: { show: false } };
    return {
      ...this.size(),
      padding: [10, 38, 0, 0],
      legend: { show: false },
      scales: {
        x: { time: false, range: (plot) => this.spec.zoom ?? [0, Math.max(1, plot.data[0][plot.data[0].length - 1])] },
        y: { distr: log ? 3 : 1, range: () => this.spec.range },
      },
      axes: this.axes(),
      series: [
        {},
        ...series.flatMap((s) => [
          { stroke: s.colour, width: 2, dash: scaled(s.dash), spanGaps: true, points: dots(s) },
          edge,
          edge,
        ]),
      ],
      bands: series.map((s, i) => ({ series: [COLUMNS * i + 3, COLUMNS * i + 2], fill: `${s.colour}22` })),
      cursor: {
        y: false,
        drag: { x: true, y: false, setScale: false, dist: 4 },
        points: { size: (_, column) => (column % COLUMNS === 1 ? 8 : 0), width: 0 },
        bind: { dblclick: () => () => (zoomTo(null), null) },
      },
      hooks: {
        setSelect: [(plot) => this.onSelect(plot)],
        setCursor: [(plot) => this.showValues(plot)],
        drawAxes: [(plot) => this.drawBaseline(plot)],
      },
    };
  }

  /** @returns {uPlot.Axis[]} */
  axes() {
    const small = this.element.closest(".multiples") !== null;
    const rule = { stroke: themed("--rule"), width: 1 };
    const common = { stroke: themed("--faint"), font: FONT, labelFont: `600 ${FONT}`, labelSize: 20, ticks: rule };
    const wholeSteps = [...Array(10).keys()].flatMap((power) => [1, 2, 5].map((lead) => lead * 10 ** power));
    /** @type {uPlot.Axis} */
    const upright = {
      ...common,
      splits: () => this.spec.ticks,
      filter: (_, ticks) => ticks,
      values: () => this.spec.labels,
      grid: rule,
      label: small ? undefined : this.spec.metric,
      size: () => 20 + 7.7 * Math.max(0, ...this.spec.labels.map((label) => label.length)),
    };
    const level = { ...common, grid: { show: false }, size: 30, space: 80, incrs: wholeSteps };
    return [{ ...level, label: small ? undefined : "iteration" }, upright];
  }

  /** @param {uPlot} plot */
  drawBaseline({ ctx, bbox, valToPos }) {
    const y = this.spec.baseline === null ? NaN : valToPos(this.spec.baseline, "y", true);
    if (!(y >= bbox.top && y <= bbox.top + bbox.height)) return;
    ctx.save();
    ctx.strokeStyle = themed("--faint")();
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash(scaled([4, 4]));
    ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
    ctx.restore();
  }

  /** @param {uPlot} plot */
  onSelect(plot) {
    const { left, width } = plot.select;
    if (width === 0) return;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    zoomTo([plot.posToVal(left, "x"), plot.posToVal(left + width, "x")]);
  }

  /**
   * Lists the values at the cursor, the greatest first, on the side of it that has more room.
   * @param {uPlot} plot
   */
  showValues({ cursor: { idx, left = 0 }, data, over }) {
    if (idx === null || idx === undefined) {
      this.readout.replaceChildren();
      return;
    }
    const rows = this.spec.series
      .map((s, i) => ({ s, values: [1, 2, 3].map((column) => data[COLUMNS * i + column][idx] ?? NaN) }))
      .filter(({ values }) => !Number.isNaN(values[0]))
      .sort((a, b) => b.values[0] - a.values[0])
      .map(({ s, values: [mean, least, most] }) => {
        const row = document.createElement("div");
        const spread = least < most ? ` (${format(least, 5)} to ${format(most, 5)})` : "";
        row.append(span("●", s.colour), span(s.name), span(format(mean, 5) + spread));
        return row;
      });
    this.readout.replaceChildren(span(`iteration ${data[0][idx]}`), ...rows);
    const width = this.readout.offsetWidth;
    const wanted = left > over.clientWidth / 2 ? left - width - 12 : left + 12;
    this.readout.style.left = `${Math.max(-over.offsetLeft, Math.min(wanted, over.clientWidth - width))}px`;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const plot = this.plot;
    if (!plot || event.ctrlKey || event.metaKey || event.altKey) return;
    const { min: first = 0, max: last = 1 } = plot.scales.x;
    const visible = Array.from(plot.data[0]).filter((iteration) => iteration >= first && iteration <= last);
    const at = visible.indexOf(plot.data[0][plot.cursor.idx ?? -1]);
    const centre = visible[at] ?? (first + last) / 2;
    /** @param {number} index */
    const moveTo = (index) => {
      const iteration = visible[Math.max(0, Math.min(index, visible.length - 1))] ?? first;
      plot.setCursor({ left: plot.valToPos(iteration, "x"), top: 1 });
    };
    /** @param {number} factor */
    const zoomBy = (factor) => zoomTo([centre - (centre - first) * factor, centre + (last - centre) * factor]);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowRight: () => moveTo(at + 1),
      ArrowLeft: () => moveTo(at < 0 ? Infinity : at - 1),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      "+": () => zoomBy(0.5),
      "=": () => zoomBy(0.5),
      "-": () => zoomBy(2),
      Escape: () => zoomTo(null),
    };
    if (event.key in actions) {
      event.preventDefault();
      actions[event.key]();
    }
  }
}

/**
 * Marks each point of a series that has few, since one alone makes no line.
 * @param {Series} series
 * @returns {uPlot.Series.Points}
 */
function dots(series) {
  return { show: series.iterations.length <= 12, size: 5, fill: series.colour };
}
