// The ticked rows, the bulk bar, and the row that the keyboard is on.
import { all, on, one } from "./page.js";

let currentId = "";
let order = []; // The rows' ids, as they stood when one last became current.

const boxes = () => all("[form=bulk][type=checkbox]");
export const ticked = () => boxes().filter((box) => box.checked);
export const currentRow = () => one("[data-row].current");

export function showSelection() {
  const bar = one("#bulk");
  if (!bar) return;
  const chosen = ticked();
  const count = chosen.reduce((sum, box) => sum + Number(box.dataset.count ?? 1), 0);
  bar.hidden = !count;
  one("[data-selected-count]", bar).textContent = `${count.toLocaleString("en")} selected`;
  const traits = new Set(chosen.flatMap((box) => box.dataset.is?.split(" ") ?? []));
  for (const button of all("[data-for]", bar)) button.hidden = !button.dataset.for.split(" ").some((trait) => traits.has(trait));
  for (const master of all("[data-select-all]")) {
    master.checked = count > 0 && chosen.length === boxes().length;
    master.indeterminate = count > 0 && !master.checked;
    master.disabled = !boxes().length;
  }
}

function tickAll(checked) {
  for (const box of boxes()) box.checked = checked;
  if (!checked) all("#bulk details").forEach((fold) => (fold.open = false));
  showSelection();
}

export function clearSelection() {
  tickAll(false);
  document.dispatchEvent(new Event("unselected"));
}

// The list may have been drawn again since these were ticked.
export function tickAgain(earlier) {
  for (const box of boxes()) box.checked ||= earlier.some(({ name, value }) => name === box.name && value === box.value);
  showSelection();
}

export function makeCurrent(row) {
  currentRow()?.classList.remove("current");
  row.classList.add("current");
  currentId = row.id;
  order = all("[data-row]").map((each) => each.id);
}

// When the current row has left the list, perhaps with others, the nearest that stayed is next.
export function neighbour(step) {
  const rows = all("[data-row]");
  const above = order.slice(0, Math.max(order.indexOf(currentId), 0));
  const vacated = rows.findLastIndex((row) => above.includes(row.id)) + 1;
  const place = currentRow() ? rows.indexOf(currentRow()) + step : vacated + Math.min(step, 0);
  return rows[Math.max(0, Math.min(place, rows.length - 1))];
}

function restore() {
  const row = document.getElementById(currentId) ?? (!currentId && currentRow());
  if (row) makeCurrent(row);
  else currentRow()?.classList.remove("current");
  showSelection();
}

on("focusin", "[data-row]", makeCurrent);
on("change", "[form=bulk]", showSelection);
on("change", "[data-select-all]", (master) => tickAll(master.checked));
on("click", "[data-clear-selection]", clearSelection);
document.addEventListener("redrawn", restore);
document.addEventListener("written", ({ detail: { succeeded, sent, sender } }) => {
  const wasAboutSelection = ["escalation", "group", "gap", "bead", "seen"].some((name) => sent.has(name));
  if (!succeeded || !wasAboutSelection || sent.has("controls") || sender.matches("[data-by-key]")) return;
  tickAll(false);
  if (sent.get("action") === "comment") all("#bulk textarea").forEach((field) => (field.value = ""));
});
restore();
