// The page of an ACP session: the prompt box, the mode switch and the Tasks dialog.

import { go } from "./live.js";

const DRAFT = "planrail-draft";

/** @type {HTMLDialogElement | null} */
let shownDialog = null;

export function arrangeSession() {
  const dialog = document.querySelector("dialog");
  const isWanted = new URLSearchParams(location.search).has("tasks");
  if (dialog && !dialog.open && isWanted) {
    dialog.onclose = () => go("?");
    dialog.showModal();
  }
  // A dialog that is removed, rather than closed, gives the focus back to nothing.
  if (shownDialog && !dialog && document.activeElement === document.body) document.getElementById("pill")?.focus();
  shownDialog = dialog;
  const mode = document.getElementById("mode");
  if (mode instanceof HTMLSelectElement && !mode.form?.dataset.ownBusy) {
    for (const option of mode.options) if (option.defaultSelected && !option.selected) option.selected = true;
  }
}

const prompt = document.getElementById("prompt");
if (prompt instanceof HTMLTextAreaElement) {
  prompt.value ||= sessionStorage.getItem(DRAFT) ?? "";
  prompt.addEventListener("input", () => sessionStorage.setItem(DRAFT, prompt.value));
  prompt.addEventListener("keydown", (event) => {
    // An Enter that confirms a word in an input method must not send it. Safari marks that one only by its code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    prompt.form?.requestSubmit();
  });
  prompt.form?.addEventListener("submit", () => document.querySelector("#log > ol")?.scrollIntoView({ block: "end" }));
}

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.id === "mode") target.form?.requestSubmit();
});

// The next request moves into the place of one that is answered, where the rest of a double click would allow it.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && /** @type {Element} */ (event.target).closest(".request button")) event.preventDefault();
});
