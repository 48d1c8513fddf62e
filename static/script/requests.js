// Every HTMX request: its CSRF token, and what happens when it fails. A failure swaps nothing,
// so whatever was typed stays where it is.
import { on, one } from "./page.js";
import { clearToasts, signInLink, toast } from "./toasts.js";

const REFUSED_FORM = 422;
const KEPT = "What you typed is still here.";

// Signing in again replaces the token, so the cookie is newer than the page.
const csrfToken = () => document.cookie.match(/(?:^|; )stalework_csrf=([^;]+)/)?.[1] ?? one("[data-csrf]").dataset.csrf;

document.addEventListener("htmx:configRequest", ({ detail }) => {
  delete detail.parameters.csrfmiddlewaretoken;
  if (detail.verb !== "get") detail.headers["X-CSRFToken"] = csrfToken();
});

on("submit", "form", (form) => {
  const field = one("[name=csrfmiddlewaretoken]", form);
  if (field) field.value = csrfToken();
});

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
