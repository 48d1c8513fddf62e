// The keyboard. templates/parts/keys.html lists these for people.
import { TYPED, on, one } from "./page.js";
import { closePanel, coversList, isPanelOpen, openPanel } from "./panel.js";
import { clearSelection, currentRow, makeCurrent, neighbour, showSelection, tickAgain, ticked } from "./selection.js";

function move(step) {
  const row = neighbour(step);
  if (!row) return;
  makeCurrent(row);
  one("a", row)?.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  const link = one("a[data-panel]", row);
  if (link && isPanelOpen()) openPanel(link, { focus: coversList() });
}

function tick() {
  const box = currentRow()?.querySelector("[form=bulk]");
  if (box) box.checked = !box.checked;
  showSelection();
}

// Each press is a request of its own, and frees the selection at once, so the next need not wait.
async function act(action) {
  if (!one(`#bulk [name=action][value=${action}]`)) return;
  const selection = ticked();
  if (!selection.length) tick();
  if (!ticked().length) return;
  const values = new FormData(one("#bulk"));
  values.set("action", action);
  clearSelection();

  const source = document.body.appendChild(document.createElement("div"));
  source.toggleAttribute("data-by-key");
  source.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    if (xhr.status !== 200) tickAgain(selection);
  });
  await htmx.ajax("POST", one("#bulk").getAttribute("action"), { source, values, swap: "none" }).catch(() => {}); // requests.js reports it.
  source.remove();
}

// A key that is held down must not go on to confirm what it has just asked about.
function accept({ repeat }) {
  const asker = ticked().length ? one("#bulk [data-accept]:not([hidden])") : currentRow()?.querySelector("[data-accept]");
  if (!repeat) (one("#panel [data-confirms]") ?? asker)?.click();
}

function stepBack() {
  const menu = one(".account[open], #bulk details[open]");
  if (menu) menu.open = false;
  else if (isPanelOpen()) closePanel();
  else clearSelection();
}

const showKeys = () => one("#keys").showModal();

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  x: tick,
  y: accept,
  a: () => act("acknowledge"),
  s: () => act("snooze"),
  "/": () => one("[data-filters] [type=search]")?.focus(),
  "?": showKeys,
  Escape: stepBack,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || one("dialog[open]")) return;
  const isTyping = event.target.matches(`${TYPED}, select`);
  const handle = isTyping ? event.key === "Escape" && (() => event.target.blur()) : KEYS[event.key];
  if (!handle) return;
  event.preventDefault();
  handle(event);
});

on("click", "[data-show-keys]", showKeys);
