import "./script/drafts.js";

// Django leaves the halves of a date and time, and the cells of an inline table, without labels.
// A row that is added later is a copy of a hidden one, which is named here too.
for (const field of document.querySelectorAll(".datetime input, .tabular td :is(input, select, textarea)")) {
  const cell = field.closest("td");
  const heading = cell ? cell.closest("table").tHead.rows[0].cells[cell.cellIndex] : field.closest(".form-row").querySelector("label, legend");
  const half = field.matches(".vDateField") ? " date" : field.matches(".vTimeField") ? " time" : "";
  if (heading) field.ariaLabel = heading.textContent.trim() + half;
}
