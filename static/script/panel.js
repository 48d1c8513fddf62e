// The side panel. Text typed into it is kept while the person looks at other rows.
import { TYPED, all, on, one } from "./page.js";
import { currentRow, makeCurrent } from "./selection.js";

const drafts = new Map();
let openedUrl = "";
let takesFocus = false;

const panel = () => one("#panel");
const draftKey = (field) => [openedUrl, field.form?.getAttribute("action"), field.name].join(" ");
export const isPanelOpen = () => Boolean(one(".side #panel > *"));
export const coversList = () => isPanelOpen() && getComputedStyle(one(".side")).position === "fixed";

export function openPanel(link, { focus = true } = {}) {
  const row = link.closest("[data-row]");
  if (row) makeCurrent(row);
  takesFocus = focus;
  htmx.ajax("GET", link.href, { source: panel(), target: panel() }).catch(() => {}); // requests.js reports it.
}

export function closePanel() {
  panel().replaceChildren();
  if (currentRow()) one("a", currentRow())?.focus();
}

on("click", "a[data-panel]", (link, event) => {
  if (!one(".side") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openPanel(link);
});

on("click", "[data-row]", (row, event) => {
  const link = one("a[data-panel]", row);
  if (event.target.closest(".pick")) return makeCurrent(row);
  if (link && !event.target.closest("a, button, input, label, select") && getSelection().isCollapsed) link.click();
});

on("click", "[data-close-panel]", closePanel);

// The panel ends where the window does, wherever it starts, so that its buttons are in view.
function fitPanel() {
  const side = one(".side");
  side?.style.setProperty("--top", `${Math.max(side.parentElement.getBoundingClientRect().top, 12)}px`);
}
for (const type of ["scroll", "resize", "htmx:afterSwap"]) addEventListener(type, fitPanel, { passive: true });

on("input", `#panel :is(${TYPED}):not([type=password])`, (field) => {
  if (openedUrl) drafts.set(draftKey(field), field.value);
});

document.addEventListener("written", ({ detail: { succeeded, sent, sender } }) => {
  if (!succeeded) return;
  const leftCommentUnsent = sent.has("controls") && sent.get("action") !== "comment";
  if (!leftCommentUnsent) all(TYPED, sender.closest("form") ?? sender).forEach((field) => drafts.delete(draftKey(field)));
  // The bulk bar may have just acknowledged what the panel shows.
  const controls = one("#panel [data-controls]");
  const wasShown = controls && sent.getAll("escalation").includes(controls.elements.escalation.value);
  if (wasShown && !sent.has("controls") && !controls.elements.text?.value) {
    htmx.ajax("GET", controls.dataset.controls, { target: controls, swap: "outerHTML" }).catch(() => {});
  }
});

document.addEventListener("htmx:afterSwap", ({ detail: { target, requestConfig, xhr } }) => {
  if (target !== panel()) return;
  const asker = requestConfig.elt;
  const isFromBulkBar = Boolean(asker.closest("#bulk"));
  if (asker === panel() || asker.matches("[data-first]") || isFromBulkBar) {
    openedUrl = isFromBulkBar ? "" : xhr.responseURL;
    panel().parentElement.scrollTop = 0;
    if (takesFocus || isFromBulkBar) panel().focus({ preventScroll: true });
  } else if (document.activeElement === document.body) {
    panel().focus({ preventScroll: true });
  }
  for (const field of all(TYPED, panel())) field.value = drafts.get(draftKey(field)) ?? field.value;
  one(".errorlist", panel())?.scrollIntoView({ block: "nearest" });
});
