// The page of an ACP session: the prompt box, the mode switch, requests, the log's first page and the Tasks dialog.

import { go } from "./live.js";

/** @type {HTMLDialogElement | null} */
let shownDialog = null;
/** @type {HTMLTextAreaElement[]} */
let notes = [];

export function arrangeSession() {
  const dialog = document.querySelector("dialog");
  const isWanted = new URLSearchParams(location.search).has("tasks");
  if (dialog && !dialog.open && isWanted) {
    dialog.onclose = () => go(dialog.dataset.closed ?? "?");
    dialog.showModal();
  }
  // A dialog that is removed, rather than closed, gives the focus back to nothing.
  if (shownDialog && !dialog && document.activeElement === document.body) document.getElementById("pill")?.focus();
  shownDialog = dialog;
  const mode = document.getElementById("mode");
  if (mode instanceof HTMLSelectElement && !mode.form?.dataset.ownBusy) {
    for (const option of mode.options) if (option.defaultSelected && !option.selected) option.selected = true;
  }
  rescueNotes();
}

/** A note on a request that has gone unanswered moves into the prompt box. */
function rescueNotes() {
  const shown = [.../** @type {NodeListOf<HTMLTextAreaElement>} */ (document.querySelectorAll("textarea[name=note]"))];
  const isLost = (/** @type {HTMLTextAreaElement} */ note) =>
    note.value && !note.form?.dataset.ownBusy && shown.every((other) => other.dataset.draft !== note.dataset.draft);
  const [lost, prompt] = [notes.filter(isLost), document.getElementById("prompt")];
  notes = shown;
  if (!lost.length || !(prompt instanceof HTMLTextAreaElement)) return;
  prompt.value = [prompt, ...lost].map((box) => box.value).filter(Boolean).join("\n");
  prompt.dispatchEvent(new Event("input", { bubbles: true }));
}

/**
 * Enter goes on to the next question that has no answer, and sends the form only when there is none.
 * @param {HTMLInputElement} field
 */
function answerNext(field) {
  const questions = [...(field.form?.querySelectorAll(".question") ?? [])];
  const hasAnswer = (/** @type {Element} */ question) =>
    [...question.querySelectorAll("input")].some((input) => (input.type === "text" ? input.value.trim() : input.checked));
  const open = questions.find((question) => !hasAnswer(question));
  if (!open) field.form?.requestSubmit(field.form.querySelector("button.primary"));
  else if (!open.contains(field)) open.querySelector("input")?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // A key that confirms or drops a word in an input method is not for the page. Safari marks it only by its code.
  if (event.isComposing || event.keyCode === 229) return;
  if (key === "Enter" && !event.shiftKey && target instanceof HTMLTextAreaElement && target.id === "prompt") {
    event.preventDefault();
    target.form?.requestSubmit();
  }
  if (key === "Enter" && target instanceof HTMLInputElement && target.closest(".question")) {
    event.preventDefault();
    answerNext(target);
  }
  if (key === "Escape" && !event.repeat && !document.querySelector("dialog[open], details.menu[open]")) {
    const button = document.querySelector(".request [aria-keyshortcuts=Escape]");
    if (button instanceof HTMLButtonElement) button.click();
  }
});

// A question that takes one answer shows only the one that was given last.
document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.value) return;
  for (const other of target.closest(".question.single")?.querySelectorAll("input") ?? []) {
    if (other === target) continue;
    other.checked = false;
    if (other.type !== "text" || !other.value) continue;
    other.value = "";
    other.dispatchEvent(new Event("input", { bubbles: true }));
  }
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.id === "mode") target.form?.requestSubmit();
});

document.addEventListener("submit", ({ target }) => {
  if (target === document.getElementById("prompting")) document.querySelector("#log > ol")?.scrollIntoView({ block: "end" });
});

// The log drops its oldest entries as it grows. The URL holds on to them for as long as the reader is away from its end.
document.addEventListener(
  "scroll",
  ({ target: log }) => {
    if (!(log instanceof HTMLElement) || log.id !== "log" || !log.dataset.page) return;
    const query = new URLSearchParams(location.search);
    const isAway = log.scrollHeight - log.scrollTop > 2 * log.clientHeight;
    if (isAway === query.has("page")) return;
    if (isAway) query.set("page", log.dataset.page);
    else query.delete("page");
    go(`?${query}`, { replace: true });
  },
  { capture: true },
);
