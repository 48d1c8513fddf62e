// Every HTMX request: its CSRF token and key, and what happens when it fails. A failure swaps nothing,
// so whatever was typed stays where it is.
import { on, one } from "./page.js";
import { clearToasts, signInLink, toast } from "./toasts.js";

const REFUSED_FORM = 422;
const KEPT = "What you typed is still here.";

// Signing in again replaces the token, so the cookie is newer than the page.
export const csrfToken = () => document.cookie.match(/(?:^|; )stalework_csrf=([^;]+)/)?.[1] ?? one("[data-csrf]").dataset.csrf;

// The server acts once on what is sent twice under one key. The key lasts until an answer comes, so
// trying again after a lost answer is safe, and doing the same again on purpose works.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let key = newKey();
addEventListener("pageshow", () => (key = newKey()));

document.addEventListener("htmx:configRequest", ({ detail }) => {
  delete detail.parameters.csrfmiddlewaretoken;
  delete detail.parameters.form_key;
  delete detail.parameters.form_page;
  if (detail.verb === "get") return;
  detail.headers["X-CSRFToken"] = csrfToken();
  const isPreview = detail.triggeringEvent?.type === "input";
  if (!isPreview) detail.parameters.form_key = key;
});

on("submit", "form", (form) => {
  const field = one("[name=csrfmiddlewaretoken]", form);
  if (!field) return;
  field.value = csrfToken();
  if (!form.elements.form_key) field.after(Object.assign(document.createElement("input"), { type: "hidden", name: "form_key" }));
  form.elements.form_key.value = key;
});

// After a quick answer, a double click's second half would press whatever took the button's place.
on("click", "form[method=post] [type=submit]", (_, event) => event.detail > 1 && event.preventDefault());

// A double click must not send a decision twice.
document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, triggeringEvent } = event.detail;
  const isPress = ["submit", "click"].includes(triggeringEvent?.type);
  if (isPress && verb !== "get" && elt.matches(".htmx-request")) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status === REFUSED_FORM) Object.assign(detail, { shouldSwap: true, isError: false });
});

// "written" follows any write. `succeeded` tells a decision from a preview or a refusal.
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.verb === "get") return;
  if (requestConfig.formData.has("form_key") && xhr.status < 400) key = newKey();
  const toasts = xhr.getResponseHeader("HX-Trigger") ?? "";
  const succeeded = xhr.status < 300 && toasts.includes('"level": "success"');
  document.dispatchEvent(new CustomEvent("written", { detail: { succeeded, sent: requestConfig.formData, sender: requestConfig.elt } }));
});

function fail(...content) {
  clearToasts();
  toast("error", ...content);
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  if (xhr.status === 401) return fail(`Your sign-in has expired. ${KEPT} `, signInLink(), ", then try once more.");
  const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
  const reason = one("[data-reason]", page)?.textContent.trim() ?? `The server answered ${xhr.status}. Try again.`;
  fail(`That did not work. ${reason} ${KEPT}`);
});

for (const type of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(type, () => fail(`Stalework did not answer. ${KEPT} Try again in a moment.`));
}
