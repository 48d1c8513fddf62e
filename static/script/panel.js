// The side panel. Text typed into it is kept while the person looks at other rows.
import { TYPED, all, on, one } from "./page.js";
import { currentRow, makeCurrent } from "./selection.js";

const drafts = new Map();
let opened = location.href;
let selections = 0;
let takesFocus = false;

const panel = () => one("#panel");
// A draft of text that the server wrote must not cover a newer or redacted version of that text.
const draftBase = (field) => (field.matches("[data-prefilled]") ? field.defaultValue : "");
const draftKey = (field) => [opened, field.form?.getAttribute("action"), field.name, draftBase(field)].join(" ");
export const isPanelOpen = () => Boolean(one(".side #panel > *"));
export const coversList = () => isPanelOpen() && matchMedia("(width < 75rem)").matches;

export function openPanel(link, { focus = true } = {}) {
  const row = link.closest("[data-row]");
  if (row) makeCurrent(row);
  takesFocus = focus;
  htmx.ajax("GET", link.href, { source: panel(), target: panel() }).catch(() => {}); // requests.js reports it.
}

function emptyPanel() {
  htmx.trigger(panel(), "htmx:abort");
  panel().replaceChildren();
  if (currentRow()) one("a", currentRow())?.focus();
}

// A panel that covers the list looks like a page, so it gets a step in the history for Back to undo.
function addHistoryStep() {
  if (coversList() && !history.state?.panel) history.pushState({ panel: true }, "");
}

export function closePanel() {
  emptyPanel();
  if (history.state?.panel) history.back();
}

addEventListener("popstate", () => coversList() && !history.state?.panel && emptyPanel());

on("click", "a[data-panel]", (link, event) => {
  if (!one(".side") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openPanel(link);
});

on("click", "[data-row]", (row, event) => {
  const link = one("a.title[href], a[data-panel]", row);
  if (event.target.closest(".pick")) return makeCurrent(row);
  if (link && !event.target.closest("a, button, input, label, select") && getSelection().isCollapsed) link.click();
});

on("click", "[data-close-panel]", closePanel);

on("input", `#panel :is(${TYPED}):not([type=password])`, (field) => drafts.set(draftKey(field), field.value));

document.addEventListener("written", ({ detail: { succeeded, sent, sender } }) => {
  all("[data-prefilled]", sender).forEach((field) => drafts.delete(draftKey(field)));
  if (!succeeded) return;
  const leftCommentUnsent = sent.has("controls") && sent.get("action") !== "comment";
  if (!leftCommentUnsent) all(TYPED, sender.closest("form") ?? sender).forEach((field) => drafts.delete(draftKey(field)));
  // The bulk bar may have just acknowledged what the panel shows.
  const controls = one("#panel [data-controls]");
  const wasShown = controls && sent.getAll("escalation").includes(controls.elements.escalation.value);
  if (wasShown && !sent.has("controls") && !controls.elements.text?.value) {
    // An accepted proposal changes all that the panel says.
    const [url, target, swap] = sent.has("seen") ? [opened, panel(), "innerHTML"] : [controls.dataset.controls, controls, "outerHTML"];
    htmx.ajax("GET", url, { target, swap }).catch(() => {});
  }
});

document.addEventListener("htmx:afterSwap", ({ detail: { target, requestConfig, xhr } }) => {
  if (target !== panel()) return;
  addHistoryStep();
  const asker = requestConfig.elt;
  const isFromBulkBar = Boolean(asker.closest("#bulk"));
  if (asker === panel() || asker.matches("[data-first]") || isFromBulkBar) {
    opened = isFromBulkBar ? `selection ${++selections}` : xhr.responseURL;
    panel().parentElement.scrollTop = 0;
    if (takesFocus || isFromBulkBar) panel().focus({ preventScroll: true });
  } else if (document.activeElement === document.body) {
    panel().focus({ preventScroll: true });
  }
  // What a decision did is said at the top, however far down its button was.
  if (xhr.status < 300 && requestConfig.triggeringEvent?.submitter?.matches(".primary, .danger")) panel().parentElement.scrollTop = 0;
  one(".errorlist", panel())?.scrollIntoView({ block: "center" });
});

// This also covers what was typed while the new form was on its way. The event renews a preview.
on("htmx:afterSettle", "#panel", (_, { target }) => {
  for (const field of all(TYPED, target)) {
    const draft = drafts.get(draftKey(field)) ?? field.value;
    if (draft === field.value) continue;
    field.value = draft;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
});
