// Errors and notices, shown for a while at the foot of the page.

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

toast.addEventListener("click", hideToast);
