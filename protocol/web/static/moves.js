// The list of moves, and the ways of stepping through it.

import { byId, changeDetector, fill, html, reveal } from "./dom.js";
import { send } from "./link.js";
import { chip } from "./pieces.js";

const list = byId("moves");
const turnsChanged = changeDetector();

export const STEPS = {
  first: () => send("goto", { turn: 0 }),
  back: () => send("step", { by: -1 }),
  forward: () => send("step", { by: 1 }),
  last: () => send("goto", { turn: Number.MAX_SAFE_INTEGER }),
};

export function showMoves(view) {
  const { turns, cursor, fork, board } = view;
  if (turnsChanged(turns, fork, board.style)) {
    const item = ({ move, colour }, index) =>
      html(
        "li",
        { class: fork != null && index >= fork && "tried" },
        html(
          "button",
          { tabindex: -1, click: () => send("goto", { turn: index + 1 }) },
          html("small", {}, String(index + 1)),
          colour != null && chip(board.style, colour),
          html("span", {}, move),
        ),
      );
    fill(list, turns.map(item));
  }
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  list.children[cursor - 1]?.setAttribute("aria-current", "step");
  if (turns.length) reveal(list, list.children[Math.max(cursor - 1, 0)]);

  byId("counter").textContent = `${cursor} / ${turns.length}`;
  for (const button of byId("stepper").querySelectorAll("button")) {
    button.disabled = ["first", "back"].includes(button.dataset.step)
      ? !cursor
      : cursor === turns.length;
  }
  const komi = view.komi == null ? "" : `, komi ${view.komi}`;
  byId("game-title").textContent = `${view.title} ${view.size.join("×")}${komi}`;
  for (const [id, text] of [["facts", view.facts], ["swap-note", view.swapNote]])
    Object.assign(byId(id), { textContent: text, hidden: !text });
  byId("rules").hidden = !view.rules;
  byId("rules-text").textContent = view.rules;
  byId("swap-rules").hidden = view.komi != null;
}

export function markMistakes(mistakes = []) {
  const turns = new Set(mistakes.map(({ turn }) => turn));
  [...list.children].forEach((item, index) => item.classList.toggle("mistake", turns.has(index + 1)));
}

for (const button of byId("stepper").querySelectorAll("button")) {
  button.addEventListener("click", STEPS[button.dataset.step]);
}
