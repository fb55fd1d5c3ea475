// Keyboard shortcuts.

import { openNeighbour } from "./browse-panel.js";
import { byId, focusOf } from "./dom.js";
import { send } from "./link.js";
import { STEPS } from "./moves.js";

const press = (id) => () => byId(id).hidden || byId(id).click();

const EVERYWHERE = {
  ArrowLeft: STEPS.back,
  ArrowRight: STEPS.forward,
  Home: STEPS.first,
  End: STEPS.last,
};
const BY_MODE = {
  play: { u: press("undo"), h: press("hint"), " ": press("pause") },
  analyse: {
    " ": press("toggle-analysis"),
    Escape: press("leave-variation"),
    Delete: press("delete"),
    ArrowUp: () => send("aside", { by: -1 }),
    ArrowDown: () => send("aside", { by: 1 }),
  },
  browse: { ArrowUp: () => openNeighbour(-1), ArrowDown: () => openNeighbour(1) },
};

/** Whether the focused control has a use of its own for this key. */
function isTaken(event) {
  const target = focusOf(event);
  const { key } = event;
  if (target.closest("dialog, input, textarea:read-write")) return true;
  if (target.closest("select")) return !["ArrowLeft", "ArrowRight"].includes(key);
  return key === " " && target.matches("button, summary");
}

addEventListener("keydown", (event) => {
  const action = EVERYWHERE[event.key] ?? BY_MODE[document.body.dataset.mode]?.[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
  event.preventDefault();
  action();
});
