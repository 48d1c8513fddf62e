// A form that the server turned back, because its sign-in or token had expired, is filled in again.
// What was typed waits in this tab alone, and passwords are left out.
import { all, on, one } from "./page.js";

const STORED = "unsent form";
const COOKIE = "stalework_unsent";
const FIELDS = "textarea, select, input:not([type=hidden], [type=password], [type=submit], [type=file])";

const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && field.matches(FIELDS));
const nameOf = (form) => `${form.getAttribute("action")} ${form.getAttribute("id")}`;

on("submit", "form[method=post]", (form, event) => {
  if (event.defaultPrevented) return;
  const fields = fieldsOf(form).map((field) => [field.name, field.value, field.checked]);
  const page = one("[name=form_page]", form)?.value.split("?")[0];
  sessionStorage.setItem(STORED, JSON.stringify({ page, form: nameOf(form), fields }));
});

function fill(form, fields) {
  for (const field of fieldsOf(form)) {
    const typed = fields.find(([name, value]) => name === field.name && (!isTicked(field) || value === field.value));
    if (!typed) continue;
    if (isTicked(field)) field.checked = typed[2];
    else field.value = typed[1];
  }
  form.closest("details")?.setAttribute("open", "");
}

const draft = JSON.parse(sessionStorage.getItem(STORED));
const wasTurnedBack = document.cookie.includes(`${COOKIE}=`);
if (wasTurnedBack && draft?.page === location.pathname) {
  const form = all("form[method=post]").find((each) => nameOf(each) === draft.form);
  if (form) fill(form, draft.fields);
}
sessionStorage.removeItem(STORED);
document.cookie = `${COOKIE}=; max-age=0; path=/`;
