// The list of moves, and the ways of stepping through it.

import { byId, changeDetector, fill, html, reveal } from "./dom.js";
import { send } from "./link.js";
import { chip } from "./pieces.js";

const list = byId("moves");
const turnsChanged = changeDetector();
let redoes = false; // at the end of a game in play, forward brings back what was undone

export const STEPS = {
  first: () => send("goto", { turn: 0 }),
  back: () => send("step", { by: -1 }),
  forward: () => (redoes ? send("redo") : send("step", { by: 1 })),
  last: () => send("goto", { turn: Number.MAX_SAFE_INTEGER }),
};

export function showMoves(view) {
  const { turns, cursor, fork, board } = view;
  if (turnsChanged(turns, fork, view.game)) {
    // In chess a number stands for a move of each side.
    const numberOf = (index) => (board.style === "chess" ? Math.floor((index + turns[0].colour) / 2) : index) + 1;
    const item = ({ move, colour }, index) =>
      html(
        "li",
        { class: fork != null && index >= fork && "tried" },
        html(
          "button",
          { tabindex: -1, click: () => send("goto", { turn: index + 1 }) },
          html("small", {}, String(numberOf(index))),
          colour != null && chip(board.style, colour),
          html("span", {}, move),
        ),
      );
    fill(list, turns.map(item));
    const letters = Math.max(2, ...turns.map(({ move }) => move.length)) + String(turns.length).length;
    list.dataset.style = board.style;
    list.style.setProperty("--letters", letters);
  }
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  list.children[cursor - 1]?.setAttribute("aria-current", "step");
  if (turns.length) reveal(list, list.children[Math.max(cursor - 1, 0)]);

  byId("counter").textContent = `${cursor} / ${turns.length}`;
  redoes = cursor === turns.length && Boolean(view.play?.canRedo);
  for (const button of byId("stepper").querySelectorAll("[data-step]")) {
    const { step } = button.dataset;
    const isAtEnd = cursor === turns.length && !(step === "forward" && redoes);
    button.disabled = ["first", "back"].includes(step) ? !cursor : isAtEnd;
    if (step === "forward") button.title = redoes ? "Redo (→)" : "Forward (→)";
  }
  byId("game-title").textContent = view.title;
  for (const [id, text] of [["facts", view.facts], ["swap-note", view.swapNote]])
    Object.assign(byId(id), { textContent: text, hidden: !text });
  byId("rules").hidden = !view.rules.length;
  fill(byId("rules-text"), view.rules.map((text) => html("p", {}, text)));
}

export function markMistakes(mistakes = []) {
  const turns = new Set(mistakes.map(({ turn }) => turn));
  [...list.children].forEach((item, index) => item.classList.toggle("mistake", turns.has(index + 1)));
}

for (const button of byId("stepper").querySelectorAll("[data-step]")) {
  button.addEventListener("click", STEPS[button.dataset.step]);
}
