// Tells the user when the page has stopped following the results, and what that means.

const banner = /** @type {HTMLElement} */ (document.getElementById("connection"));
let lastHeard = new Date();

export function showConnected() {
  lastHeard = new Date();
  banner.replaceChildren();
}

/**
 * Shows a message. What was running can no longer be said to.
 * @param {string} message
 * @param {"idle" | "unknown"} state what to call it now
 */
function warn(message, state) {
  banner.className = "";
  if (banner.textContent !== message) banner.textContent = message; // a screen reader announces each change
  for (const badge of document.querySelectorAll(".state.running")) {
    badge.classList.replace("running", state);
    badge.textContent = state;
  }
  for (const timeLeft of document.querySelectorAll(".left")) timeLeft.replaceChildren();
}

export function showSilence() {
  const silence = `has not answered since ${lastHeard.toLocaleString()}`;
  switch (document.body.dataset.host) {
    case "trainer":
      return warn(`Nothing is training: the slotwise that did the work ${silence}.`, "idle");
    case "coordinator":
      return warn(`Nothing is training, unless a standby has taken over: the coordinator ${silence}.`, "unknown");
    default:
      return warn(`The server ${silence}. This is the last that was seen.`, "unknown");
  }
}

/** @param {string} reason */
export function showUnreadable(reason) {
  warn(`${reason.trim()} This is the last that was seen, at ${lastHeard.toLocaleString()}.`, "unknown");
}

export function showEnded() {
  const ended = `The slotwise that served this page ended at ${lastHeard.toLocaleString()}, with the results shown.`;
  warn(`${ended} To explore them, run: slotwise ui`, "unknown");
  banner.className = "ended";
}
