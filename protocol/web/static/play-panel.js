// The buttons of a game in progress. None comes or goes while it lasts, so a late click is safe.

import { byId } from "./dom.js";
import { send } from "./link.js";

let shown;

export function showPlayPanel(view) {
  const { play, result } = (shown = view);
  const states = {
    undo: [true, play.canUndo],
    hint: [play.hasPerson, play.awaitsPerson && !play.wantsHint],
    resign: [play.hasPerson, !result],
    pause: [!play.hasPerson || play.clocks || play.isPaused, !result],
    again: [true, result],
  };
  for (const [id, [isShown, isEnabled]] of Object.entries(states)) {
    Object.assign(byId(id), { hidden: !isShown, disabled: !isEnabled });
  }
  byId("pause").textContent = play.isPaused ? "Resume" : "Pause";
  byId("again").classList.toggle("primary", Boolean(result));
}

for (const command of ["undo", "hint", "resign"])
  byId(command).addEventListener("click", () => send(command));
byId("pause").addEventListener("click", () => send("pause", { isPaused: !shown.play.isPaused }));
byId("again").addEventListener("click", () => send("new", { setup: shown.setup }));
