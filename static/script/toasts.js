// Short messages. Good news leaves by itself; bad news stays until it is dismissed or put right.
import { all, one } from "./page.js";

const SHOWN_MS = 6000;

function arrange(element) {
  if (!element.matches(".error, .warning")) return setTimeout(() => element.remove(), SHOWN_MS);
  const dismiss = Object.assign(document.createElement("button"), { className: "small", textContent: "Dismiss" });
  dismiss.addEventListener("click", () => element.remove());
  element.append(dismiss);
}

export function signInLink() {
  const href = `/login/?${new URLSearchParams({ next: location.pathname + location.search })}`;
  return Object.assign(document.createElement("a"), { href, target: "_blank", textContent: "Sign in again in a new tab" });
}

export function toast(level, ...content) {
  const element = Object.assign(document.createElement("div"), { className: `toast ${level}` });
  element.append(...content);
  one("#toasts").append(element);
  arrange(element);
}

export function clearToasts() {
  all(".toast").forEach((element) => element.remove());
}

all(".toast").forEach(arrange);
document.addEventListener("toasts", ({ detail }) => {
  clearToasts();
  detail.toasts.forEach(({ level, text }) => toast(level, text));
});
