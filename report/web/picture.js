// Magnifies a schedule along its cycles, and keeps its labels in view as it scrolls. See sim/view/timeline.go.

import { withArguments } from "./page.js";

/**
 * The sizes of the picture that a figure holds, as the server drew it.
 * @type {WeakMap<HTMLElement, {key: string | undefined, width: number, cycles: number, magnification: number}>}
 */
const drawn = new WeakMap();

/** @type {import("./page.js").Widget} */
export function picture(figure) {
  const pane = /** @type {HTMLElement} */ (figure.querySelector(".scroll"));
  const svg = /** @type {SVGSVGElement} */ (pane.querySelector("svg"));
  const layers = [...svg.querySelectorAll("svg.cycles")];
  if (layers.length === 0) return;
  let sizes = drawn.get(figure);
  if (!sizes || sizes.key !== figure.dataset.key) {
    const cycles = Number(layers[0].getAttribute("width"));
    sizes = { key: figure.dataset.key, width: svg.width.baseVal.value, cycles, magnification: 0 };
    drawn.set(figure, sizes);
  }
  const magnification = Math.max(1, Number(new URL(location.href).searchParams.get("magnify")));
  if (magnification === sizes.magnification) return;
  sizes.magnification = magnification;

  const width = sizes.width + sizes.cycles * (magnification - 1);
  svg.setAttribute("width", String(width));
  svg.classList.toggle("magnified", magnification > 1);
  svg.viewBox.baseVal.width = width;
  for (const layer of layers) layer.setAttribute("width", String(sizes.cycles * magnification));
  for (const text of svg.querySelectorAll("[data-zoom]")) {
    text.setAttribute("display", Number(text.getAttribute("data-zoom")) <= magnification ? "inline" : "none");
  }
  offerMagnifications(figure, Number(layers[0].getAttribute("data-most-zoom")), magnification);

  const rulerTop = Number(svg.querySelector(".sticky-y")?.getAttribute("data-top"));
  const stick = () => {
    const scale = width / svg.getBoundingClientRect().width; // above 1 where it has shrunk to fit
    svg.style.setProperty("--scrolled-x", `${pane.scrollLeft * scale}px`);
    svg.style.setProperty("--scrolled-y", `${Math.max(0, pane.scrollTop * scale - rulerTop)}px`);
  };
  pane.onscroll = stick;
  stick();
}

/**
 * @param {HTMLElement} figure
 * @param {number} most the magnification at which all can be read
 * @param {number} current
 */
function offerMagnifications(figure, most, current) {
  const choices = /** @type {HTMLElement} */ (figure.querySelector(".choices"));
  for (let factor = 1, i = 0; factor <= Math.max(most, current) && most * current > 1; factor *= 2, i++) {
    const link = choices.children[i] ?? choices.appendChild(document.createElement("a"));
    link.textContent = factor === 1 ? "fit" : `${factor}×`;
    link.setAttribute("href", withArguments({ magnify: factor === 1 ? [] : [String(factor)] }).search);
    link.ariaCurrent = factor === current ? "true" : null;
  }
}
