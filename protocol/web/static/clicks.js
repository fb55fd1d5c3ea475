// What holds for every click on the page, before any control sees it.

const REPEAT_MILLISECONDS = 500;
const REPEAT_PIXELS = { mouse: 6, touch: 24, pen: 12 };
let last;
let pointer;

/** "mouse", "touch" or "pen". Safari's clicks do not say. */
export const lastPointer = () => pointer;

function isRepeat({ clientX, clientY, timeStamp, detail }) {
  if (!last) return false;
  const distance = Math.hypot(clientX - last.clientX, clientY - last.clientY);
  const isSoon = detail > 1 || timeStamp - last.timeStamp < REPEAT_MILLISECONDS;
  return isSoon && distance <= (REPEAT_PIXELS[pointer] ?? 0);
}

// The first half of a double click changes the page, so the second would land on another control,
// or move for the other side. Only a control that says so can be clicked twice in a row.
function screen(event) {
  if (!event.isTrusted || !event.detail || event.target.closest("input, textarea, select, label"))
    return;
  // A button lets go of the focus, or the space bar would click it again.
  event.target.closest("button, summary")?.blur();
  if (isRepeat(event) && !event.target.closest("[data-repeats]")?.contains(last.target)) {
    event.preventDefault();
    event.stopPropagation();
  }
  last = event;
}

addEventListener("click", screen, { capture: true });
addEventListener("pointerdown", (event) => (pointer = event.pointerType), { capture: true });
addEventListener("keydown", () => (pointer = null), { capture: true });
// So does a menu, whose keys are wanted for the game.
addEventListener("change", ({ target }) => pointer && target.matches("main select") && target.blur());
