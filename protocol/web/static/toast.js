// Errors and notices, shown for a while or until the next click.

import { byId } from "./dom.js";
import { sentence } from "./format.js";

const MILLISECONDS = 8000;
const toast = byId("toast");
let timer;

export function showToast(text) {
  toast.textContent = sentence(text);
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(hideToast, MILLISECONDS);
}

export function hideToast() {
  toast.hidden = true;
}

addEventListener("pointerdown", hideToast);
