// The ways in which files reach the page: dropped, pasted, or chosen in a dialog.

import { find } from "./dom.js";

/**
 * @param {(files: File[], place: Node | null) => void} onFiles `place` is where they were dropped, or the button.
 */
export function receiveFiles(onFiles) {
  const picker = find("#picker", HTMLInputElement);
  /** @type {Node | null} */
  let button = null;
  /** @param {DataTransfer | null} data */
  const hasFiles = (data) => data?.types.includes("Files") ?? false;
  /** @param {boolean} isOver */
  const showHint = (isOver) => document.body.classList.toggle("dropping", isOver);
  /** @type {(event: Event, data: DataTransfer | null) => void} */
  const take = (event, data) => {
    if (!data?.files.length) return;
    event.preventDefault();
    onFiles([...data.files], event.target instanceof Node ? event.target : null);
  };

  addEventListener("dragover", (event) => showHint(hasFiles(event.dataTransfer)) && event.preventDefault());
  addEventListener("dragleave", (event) => event.relatedTarget || showHint(false));
  addEventListener("drop", (event) => {
    showHint(false);
    take(event, event.dataTransfer);
  });
  // Text that is copied from a document may come with a picture of itself.
  addEventListener("paste", (event) => {
    const isPicture = event.clipboardData?.files[0]?.type.startsWith("image/");
    if (!isPicture) take(event, event.clipboardData);
  });
  addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.matches(".pick"))) return;
    button = target;
    picker.click();
  });
  picker.addEventListener("change", () => {
    onFiles([...(picker.files ?? [])], button);
    // Otherwise the same file could not be chosen again.
    picker.value = "";
  });
}
