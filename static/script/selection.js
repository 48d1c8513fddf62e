// The ticked rows, the bulk bar, and the row that the keyboard is on.
import { all, on, one } from "./page.js";

let currentId = "";
let currentPlace = -1;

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

export function makeCurrent(row) {
  currentRow()?.classList.remove("current");
  row.classList.add("current");
  currentId = row.id;
  currentPlace = all("[data-row]").indexOf(row);
}

// When the current row has left the list, the one that took its place is next.
export function neighbour(step) {
  const rows = all("[data-row]");
  const place = currentRow() || currentPlace < 0 ? currentPlace + step : currentPlace + Math.min(step, 0);
  return rows[Math.max(0, Math.min(place, rows.length - 1))];
}

function restore() {
  const row = document.getElementById(currentId) ?? (!currentId && currentRow());
  if (row) makeCurrent(row);
  else currentRow()?.classList.remove("current");
  showSelection();
}

on("change", "[form=bulk]", showSelection);
on("change", "[data-select-all]", (master) => tickAll(master.checked));
on("click", "[data-clear-selection]", clearSelection);
document.addEventListener("redrawn", restore);
document.addEventListener("written", ({ detail: { succeeded, sent } }) => {
  const wasAboutSelection = ["escalation", "group", "gap", "bead"].some((name) => sent.has(name));
  if (!succeeded || !wasAboutSelection || sent.has("controls")) return;
  tickAll(false);
  if (sent.get("action") === "comment") all("#bulk textarea").forEach((field) => (field.value = ""));
});
restore();
