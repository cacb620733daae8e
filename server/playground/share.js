// The dialog that gives a link to the view.

import { base } from "./api.js";
import { copy, find } from "./dom.js";
import { LinkError, toFragment } from "./link.js";
import { tell } from "./notice.js";

/** Some chat and mail programs cut a longer link. */
const LONG_LINK = 4000;

const text = find("#link", HTMLElement);
const button = find("#copy-link", HTMLButtonElement);
button.addEventListener("click", () => copy(text, button));

/** @param {import("./view.js").View} view */
export async function share(view) {
  try {
    const link = base + (await toFragment(view));
    text.textContent = link;
    find("#long-link", HTMLElement).hidden = link.length <= LONG_LINK;
    find("#sharing", HTMLDialogElement).showModal();
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    tell(error.message);
  }
}
