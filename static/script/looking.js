// Tells the site when someone has the inbox before them, for "Since you last looked".
import { one } from "./page.js";
import { csrfToken } from "./requests.js";

function tell() {
  const url = one("[data-looked]")?.dataset.looked;
  // If this is lost, the next visit only tells of more.
  if (url) fetch(url, { method: "POST", headers: { "X-CSRFToken": csrfToken(), "X-Live": "1" }, redirect: "manual", keepalive: true }).catch(() => {});
}

document.addEventListener("visibilitychange", tell);
if (!document.hidden) tell();
