// The moves that cost most: what was better, and a second try at each.

import { byId } from "./dom.js";
import { counted, percent } from "./format.js";
import { send } from "./link.js";

const AS_GOOD = 0.05; // of win rate
let puzzles = [];
let shown;
let onChange;

export function watchMistakes(callback) {
  onChange = callback;
}

const mistakeHere = ({ view, mistakes }) => mistakes?.find(({ turn }) => turn === view.cursor);
const ownMistakes = ({ view, mistakes = [] }) =>
  mistakes.filter(({ turn }) => !view.players[view.turns[turn - 1].colour]?.isEngine);

export const isRetrying = () => puzzles.length > 0;

export function betterMarks(state) {
  const mistake = !isRetrying() && mistakeHere(state);
  return mistake ? [{ cell: mistake.better.cell, ring: "better" }] : [];
}

export function showMistakes(state) {
  const { view, mistakes } = (shown = state);
  if (!view.analysis) puzzles = [];
  const [mistake, own] = [mistakeHere(state), ownMistakes(state)];
  document.body.toggleAttribute("data-retrying", isRetrying());
  byId("mistakes").hidden = !view.analysis;
  byId("show-better").hidden = isRetrying() || !mistake;
  byId("retry").hidden = isRetrying() || Boolean(mistake) || !own.length || view.fork != null;
  byId("next-puzzle").hidden = byId("stop-retrying").hidden = !isRetrying();
  byId("mistake").textContent = isRetrying()
    ? judged(state)
    : mistake
      ? `Mistake: ${percent(mistake.before, 0)} to ${percent(mistake.after, 0)}.` +
        ` Better is ${mistake.better.move}.`
      : `${counted(mistakes?.length ?? 0, "mistake")} found`;
}

function judged({ view, rates }) {
  const [{ turn, before, better, played }] = puzzles;
  if (view.cursor !== turn) return `Find a better move than ${played}.`;
  const { move, colour } = view.turns[turn - 1];
  if (move === better.move) return `Right: ${move} is best.`;
  if (rates[turn] == null) return `Looking at ${move}…`;
  const rate = Math.abs(colour - rates[turn]);
  return rate >= before - AS_GOOD
    ? `Good: ${move} is as strong as ${better.move}.`
    : `No: ${move} wins ${percent(rate, 0)}. Step back to try again.`;
}

function pose(remaining) {
  puzzles = remaining;
  send("leave variation");
  if (isRetrying()) send("goto", { turn: puzzles[0].turn - 1 });
  onChange();
}

byId("show-better").addEventListener("click", () => {
  const { turn, better } = mistakeHere(shown);
  send("try", { turn: turn - 1, move: better.move });
});
byId("retry").addEventListener("click", () => {
  send("analyse", { isOn: true });
  pose(ownMistakes(shown).map((each) => ({ ...each, played: shown.view.turns[each.turn - 1].move })));
});
byId("next-puzzle").addEventListener("click", () => pose(puzzles.slice(1)));
byId("stop-retrying").addEventListener("click", () => pose([]));
