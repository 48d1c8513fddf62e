// Keeps the parts marked data-live current, and applies the filters. A part that is being used
// waits its turn. In the panel only the parts marked data-part are touched, which its data-follow
// says where to get. Whatever shows runs is marked data-quick, with the moment at which it lapses.
import { TYPED, all, on, one } from "./page.js";
import { serverNow } from "./times.js";
import { signInLink } from "./toasts.js";

const POLL_MS = 3_000;
const QUICK_POLL_MS = 2_000;
const TYPING_MS = 250;
const FRAME = "#sections, #health, #doubts";
const TICKED = "[form=bulk]:checked";

let latest = 0;
let isBehind = false;
let waiting = null;
let isPanelBehind = false;
let isPollOut = false;

async function load(url) {
  const options = { headers: { "X-Live": "1" }, redirect: "manual", cache: "no-store", signal: AbortSignal.timeout(30_000) };
  const response = await fetch(url, options);
  if (!response.ok) throw response;
  return response.status === 204 ? null : new DOMParser().parseFromString(await response.text(), "text/html");
}

const twin = (box, root) => all("[form=bulk]", root).find((other) => other.name === box.name && other.value === box.value);

function isInUse(part, fresh) {
  const text = getSelection();
  return (
    all(TYPED, part).some((field) => field.value !== field.defaultValue) ||
    (part.contains(document.activeElement) && document.activeElement.matches(`${TYPED}, select`)) ||
    (!text.isCollapsed && part.contains(text.anchorNode)) ||
    one(".htmx-request", part) ||
    all(TICKED, part).some((box) => !twin(box, fresh))
  );
}

function replace(part, fresh) {
  const FOCUSABLE = "a, button, input, summary";
  const focused = part.contains(document.activeElement) && document.activeElement;
  const home = focused && focused.parentElement.closest("[id]");
  const place = home && all(FOCUSABLE, home).indexOf(focused);
  for (const box of all(TICKED, part)) twin(box, fresh)?.setAttribute("checked", "");
  all("details", part).forEach((fold, index) => all("details", fresh)[index]?.toggleAttribute("open", fold.open));
  const { scrollLeft } = part;
  part.replaceWith(fresh);
  fresh.scrollLeft = scrollLeft;
  htmx.process(fresh);
  const newHome = home && document.getElementById(home.id);
  if (newHome) all(FOCUSABLE, newHome)[place]?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("redrawn"));
}

const ownParts = () => all(`[data-live]:not(${FRAME}, .side *)`);

function draw(page, { force = false } = {}) {
  waiting = null;
  for (const part of ownParts()) {
    const fresh = page.getElementById(part.id);
    if (!fresh) continue;
    if (force || !isInUse(part, fresh)) replace(part, fresh);
    else waiting = page;
  }
}

async function redraw(options) {
  const turn = ++latest;
  isBehind = true;
  const page = ownParts().length ? await load(location.href) : null;
  if (turn !== latest) return;
  isBehind = false;
  if (page) draw(page, options);
}

async function followPanel() {
  const home = one("[data-follow]");
  if (!home) return;
  // A tool call moves no stamp, so a panel that is otherwise current asks about those alone.
  isPanelBehind ||= hasLapsed("[data-part][data-quick]");
  const page = await load(home.dataset.follow + (isPanelBehind ? "" : `&after=${one("[data-event]").dataset.event}`));
  if (!page || !home.isConnected) return;
  isPanelBehind = false;
  for (const part of all("#panel [data-part]")) {
    const fresh = page.getElementById(part.id);
    if (isInUse(part, fresh)) isPanelBehind = true;
    else replace(part, fresh);
  }
}

// A machine that falls silent writes nothing, so no stamp tells of it.
const hasLapsed = (selector) => all(selector).some((part) => Date.parse(part.dataset.quick) < serverNow());

function drawFrame(frame) {
  const here = one("#sections [aria-current]")?.getAttribute("href");
  one(`#sections [href="${here}"]`, frame)?.setAttribute("aria-current", "page");
  for (const part of all(FRAME)) replace(part, frame.getElementById(part.id));
}

// A page that cannot ask must not go on looking healthy.
function showConnection(failure) {
  const notice = one("#connection");
  notice.hidden = !failure;
  document.body.classList.toggle("cut-off", Boolean(failure));
  if (failure?.type === "opaqueredirect") notice.replaceChildren("Your sign-in has expired, so this page is out of date. ", signInLink(), ".");
  else if (failure) notice.replaceChildren("Stalework is not answering, so this page may be out of date. It will keep trying.");
}

async function poll() {
  try {
    const frame = await load(one("[data-pulse]").dataset.pulse);
    if (frame) drawFrame(frame);
    isPanelBehind ||= Boolean(frame);
    if (frame || isBehind || hasLapsed("[data-live][data-quick]")) await redraw();
    else if (waiting) draw(waiting);
    await followPanel();
    showConnection(null);
  } catch (failure) {
    showConnection(failure);
  }
}

async function pollInTurn() {
  if (document.hidden || isPollOut) return;
  isPollOut = true;
  await poll();
  isPollOut = false;
}

function applyFilters(form) {
  // An empty value is only worth keeping where it switches a default off.
  const defaults = form.dataset.filters.split(" ");
  const query = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value || defaults.includes(name)));
  history.replaceState(history.state, "", query.size ? `?${query}` : location.pathname);
  redraw({ force: true }).catch(showConnection);
}

let typing;
on("input", "[data-filters]", (form, event) => {
  clearTimeout(typing);
  typing = setTimeout(() => applyFilters(form), event.target.matches(TYPED) ? TYPING_MS : 0);
});
on("submit", "[data-filters]", (form, event) => {
  event.preventDefault();
  applyFilters(form);
});

// On a phone the sections scroll sideways.
one("#sections").scrollLeft = (one("#sections [aria-current]")?.offsetLeft ?? 0) - innerWidth / 3;
setInterval(() => one("[data-quick]") || pollInTurn(), POLL_MS);
setInterval(() => one("[data-quick]") && pollInTurn(), QUICK_POLL_MS);
document.addEventListener("visibilitychange", () => document.hidden || poll());
document.addEventListener("written", () => poll());
// The stamp may have moved on while the panel was on its way.
on("htmx:afterSettle", "#panel", () => (isPanelBehind = true));
document.addEventListener("unselected", () => waiting && draw(waiting));
