// A message about what the user just did, which stays until it is dismissed or replaced.

import { find } from "./dom.js";

const notice = find("#notice", HTMLElement);
const undoButton = find("#undo", HTMLButtonElement);
find("#dismiss", HTMLButtonElement).addEventListener("click", () => tell(""));

/**
 * @param {string} message
 * @param {() => void} [undo]
 */
export function tell(message, undo) {
  notice.hidden = !message;
  find("span", HTMLElement, notice).textContent = message;
  undoButton.hidden = !undo;
  undoButton.onclick = () => {
    tell("");
    undo?.();
  };
  if (undo) undoButton.focus();
}
