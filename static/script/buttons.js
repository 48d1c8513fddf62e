// Copy buttons, confirmations, and the account menu.
import { on, one } from "./page.js";
import { toast } from "./toasts.js";

on("click", "[data-copy]", async (button) => {
  const block = one("pre", button.parentElement);
  try {
    await navigator.clipboard.writeText(block.textContent);
    toast("success", "Copied.");
  } catch {
    // Browsers withhold the clipboard from pages served without HTTPS.
    getSelection().selectAllChildren(block);
    toast("info", "The text is selected. Press Ctrl+C to copy it.");
  }
});

on("submit", "form", (form, event) => {
  const question = form.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

on("click", "body", (body, event) => {
  if (!event.target.closest(".account")) one(".account").open = false;
});
