// Errors, shown for a while at the foot of the page.

import { byId } from "./dom.js";
import { sentence } from "./format.js";

const MILLISECONDS = 8000;
const toast = byId("toast");
let timer;

export function showError(text) {
  toast.textContent = sentence(text);
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(hideError, MILLISECONDS);
}

export function hideError() {
  toast.hidden = true;
}

toast.addEventListener("click", hideError);
