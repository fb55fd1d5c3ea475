// The buttons of a game in progress.

import { byId } from "./dom.js";
import { send } from "./link.js";

let shown;

export function showPlayPanel(view) {
  const { play, result } = (shown = view);
  const states = {
    undo: [true, play.canUndo],
    hint: [play.hasPerson && !result, play.awaitsPerson && !play.wantsHint],
    pause: [!result && (!play.hasPerson || play.isPaused), true],
    resign: [play.canResign, true],
    review: [result || !view.isAnalysed, true],
    again: [result, true],
  };
  for (const [id, [isShown, isEnabled]] of Object.entries(states)) {
    Object.assign(byId(id), { hidden: !isShown, disabled: !isEnabled });
  }
  byId("pause").textContent = play.isPaused ? "Resume" : "Pause";
}

for (const command of ["undo", "hint", "resign"])
  byId(command).addEventListener("click", () => send(command));
byId("pause").addEventListener("click", () => send("pause", { isPaused: !shown.play.isPaused }));
byId("again").addEventListener("click", () => send("new", { setup: shown.setup }));
