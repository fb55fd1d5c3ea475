// Builds elements. Strings become text nodes, so nothing from a file is ever read as markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const option = (value, text = value) => html("option", { value }, String(text));

export function markChosen(buttons, isChosen) {
  for (const button of buttons) button.setAttribute("aria-pressed", isChosen(button));
}

/** Scrolls only the list, where scrollIntoView would move a phone's whole page. */
export function reveal(list, item) {
  const [outer, inner] = [list, item].map((element) => element.getBoundingClientRect());
  list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}

/** True if these values differ from the last call's. Rebuilding under a pointer loses its click. */
export function changeDetector() {
  let last;
  return (...values) => last !== (last = JSON.stringify(values));
}

/** Where a key or a paste is meant to go. The focus stays in a closed dialog for a moment. */
export function focusOf({ target }) {
  return target.closest("dialog:not([open])") ? document.body : target;
}
