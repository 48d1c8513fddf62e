// Finding things on the page, and listening to them.

export const one = (selector, root = document) => root.querySelector(selector);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const TYPED = "textarea, input:not([type=checkbox], [type=radio], [type=hidden], [type=submit])";

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}
