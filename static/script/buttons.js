// Copy buttons, confirmations, fields' errors, and the account menu.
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

// What the server said of a field's last value says nothing of the one being typed.
on("input", ".field [aria-invalid]", (input) => {
  input.removeAttribute("aria-invalid");
  one(".errorlist", input.closest(".field"))?.remove();
});

on("click", "body", (body, event) => {
  if (!event.target.closest(".account")) one(".account").open = false;
});
