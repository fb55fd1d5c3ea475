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
  f: press("flip"),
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

const WITH_CONTROL = {
  play: { z: press("undo"), y: STEPS.forward },
  analyse: { z: press("undo-edit"), y: press("redo-edit") },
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
  const { mode } = document.body.dataset;
  const action =
    event.ctrlKey || event.metaKey
      ? WITH_CONTROL[mode]?.[event.shiftKey && event.key.toLowerCase() === "z" ? "y" : event.key]
      : (EVERYWHERE[event.key] ?? BY_MODE[mode]?.[event.key]);
  if (!action || event.altKey || isTaken(event)) return;
  event.preventDefault();
  action();
});
