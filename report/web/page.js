// Keeps the page equal to what the server makes of its address, as the user changes that and as results arrive.

import { showConnected, showEnded, showSilence, showUnreadable } from "./connection.js";

/**
 * A widget brings an element with data-widget to life. The server's data-key for it says when it has changed.
 * @typedef {(element: HTMLElement) => void} Widget Called after each change to the page.
 */

/** Times, in milliseconds. */
const POLL = 2000;
const SLOWEST_POLL = 30_000;
const SUSPICIOUS_SILENCE = 8000;
const LONGEST_WAIT = 40_000;

/** @type {Record<string, Widget>} */
let widgets = {};
let pending = new AbortController();
let nextPoll = 0;
/** @type {WebSocket | undefined} */
let socket;
let serverHasEnded = false;

/**
 * Returns the page's address with other values for some arguments.
 * @param {Record<string, string[]>} changes
 * @returns {URL}
 */
export function withArguments(changes) {
  const address = new URL(location.href);
  for (const [key, values] of Object.entries(changes)) {
    address.searchParams.delete(key);
    for (const value of values) address.searchParams.append(key, value);
  }
  return address;
}

/**
 * Shows another view of this page.
 * @param {URL} address
 * @param {{replace?: boolean}} options replace is for small steps, which Back should not retrace
 * @returns {Promise<void>}
 */
export function go(address, { replace = false } = {}) {
  if (replace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  return load({ "Slotwise-Reuse": "1" });
}

/**
 * Fetches the page and merges it in, in place of any fetch that is under way. Then it plans the next.
 * @param {Record<string, string>} headers
 * @returns {Promise<void>}
 */
async function load(headers = {}) {
  clearTimeout(nextPoll);
  pending.abort();
  const own = (pending = new AbortController());
  const started = performance.now();
  const suspicion = setTimeout(showSilence, SUSPICIOUS_SILENCE);
  try {
    const signal = AbortSignal.any([own.signal, AbortSignal.timeout(LONGEST_WAIT)]);
    const response = await fetch(location.href, { headers, signal });
    show(response.status, await response.text());
    watch();
  } catch (error) {
    if (own.signal.aborted) return;
    if (!(error instanceof TypeError || error instanceof DOMException)) throw error;
    if (!serverHasEnded) showSilence();
  } finally {
    clearTimeout(suspicion);
  }
  // A slow page is fetched less often, so that watching never takes much from training.
  const took = performance.now() - started;
  const pause = took > SUSPICIOUS_SILENCE ? POLL : Math.min(Math.max(POLL, 10 * took), SLOWEST_POLL);
  nextPoll = setTimeout(poll, pause);
}

function poll() {
  if (!document.hidden) load();
}

/**
 * @param {number} status
 * @param {string} html
 */
function show(status, html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  const content = next.querySelector("main");
  if (status >= 500 || !content) {
    showUnreadable(content ? "The server cannot read its database." : next.body.textContent.slice(0, 200));
    return;
  }
  serverHasEnded = false;
  document.title = next.title;
  document.body.dataset.host = next.body.dataset.host;
  showConnected();
  keepingAttention(() => merge(content));
  runWidgets();
}

/**
 * Reports whether a node must be merged part by part. If there is a better way to update it, it takes that.
 * @param {Node} old
 * @param {Node} next
 * @returns {boolean}
 */
function needsMerging(old, next) {
  if (!(old instanceof Element && next instanceof Element) || old instanceof HTMLInputElement) return true;
  const isWidget = old.hasAttribute("data-widget");
  if (isWidget ? old.getAttribute("data-key") === next.getAttribute("data-key") : old.isEqualNode(next)) return false;
  if (old.matches(".bulk") && next.matches(".bulk")) {
    old.replaceChildren(...next.childNodes); // hundreds of lines, which hold no state
  } else if (!isWidget || next.hasChildNodes()) {
    return true;
  }
  for (const { name, value } of next.attributes) old.setAttribute(name, value); // a widget keeps what it has drawn
  return false;
}

/** @param {HTMLElement} content */
function merge(content) {
  Idiomorph.morph(/** @type {HTMLElement} */ (document.querySelector("main")), content, {
    callbacks: {
      beforeNodeMorphed: needsMerging,
      beforeAttributeUpdated: (name, element) => {
        const typing = name === "value" && element === document.activeElement && element.matches("[type=search]");
        return !typing && name !== "open";
      },
    },
  });
}

/**
 * Makes a change, and puts back the focus and the selection, which a row loses when it moves.
 * @param {() => void} change
 */
function keepingAttention(change) {
  const focused = document.activeElement;
  const selection = /** @type {Selection} */ (getSelection());
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = selection;
  change();
  if ((focused instanceof HTMLElement || focused instanceof SVGElement) && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
  if (!isCollapsed && anchorNode?.isConnected && focusNode?.isConnected) {
    /** @type {(node: Node, offset: number) => number} */
    const within = (node, offset) => Math.min(offset, node.nodeValue?.length ?? node.childNodes.length);
    selection.setBaseAndExtent(anchorNode, within(anchorNode, anchorOffset), focusNode, within(focusNode, focusOffset));
  }
}

function runWidgets() {
  for (const element of document.querySelectorAll("[data-widget]")) {
    if (element instanceof HTMLElement) widgets[element.dataset.widget ?? ""](element);
  }
}

/** Holds a socket on which the server says that it is about to close, and then waits for one last fetch. */
function watch() {
  if (socket && socket.readyState <= WebSocket.OPEN) return;
  const address = new URL(`${document.body.dataset.root}watch`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const own = (socket = new WebSocket(address));
  own.onmessage = async () => {
    await load();
    serverHasEnded = true;
    showEnded();
    own.close();
  };
}

/** @param {Record<string, Widget>} known the widgets, by name */
export function start(known) {
  widgets = known;
  // A token now lives in a cookie. Keep it out of the history and of copied links.
  const address = new URL(location.href);
  address.search = document.body.dataset.query ?? "";
  history.replaceState(null, "", address);

  runWidgets();
  watch();
  nextPoll = setTimeout(poll, POLL);
  document.addEventListener("visibilitychange", poll);
  addEventListener("pagehide", () => socket?.close());
  addEventListener("popstate", () => {
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.blur(); // or it would keep its text
    load({ "Slotwise-Reuse": "1" });
  });
  performance.mark("usable");
}
