// Relative times keep moving without the server, and show the exact local time on hover.
import { all, on } from "./page.js";

const TICK_MS = 10_000;
const UNITS = [["d", 86_400], ["h", 3_600], ["m", 60]];
const WEEK = 7 * 86_400;
// The server's clock decides what is stale, and this computer's may be wrong.
const skew = Date.parse(document.querySelector("[data-now]").dataset.now) - Date.now();
export const serverNow = () => Date.now() + skew;

function duration(seconds) {
  const place = UNITS.findIndex(([, size]) => seconds >= size);
  if (place < 0) return `${Math.max(seconds, 0)}s`;
  const [[unit, size], [smaller, less] = []] = UNITS.slice(place);
  const rest = seconds < WEEK && Math.floor((seconds % size) / less);
  return `${Math.floor(seconds / size)}${unit}${rest ? ` ${rest}${smaller}` : ""}`;
}

function tick(selector) {
  for (const time of all(selector)) {
    const seconds = Math.floor((serverNow() - Date.parse(time.dateTime)) / 1000);
    if ("age" in time.dataset) time.textContent = duration(seconds);
    // The skew is off by the time the page took to load. What the server saw as past stays past.
    else time.textContent = "ahead" in time.dataset && seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
  }
}

setInterval(tick, TICK_MS, "time[data-ago], time[data-ahead], time[data-age]");
setInterval(tick, 1000, "[data-quick] time[data-age]");

on("mouseover", "time[datetime*=T]", (time) => {
  time.title = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
});
