// The moves that cost most: what was better, and a second try at each.

import { byId } from "./dom.js";
import { counted, percent } from "./format.js";
import { send } from "./link.js";

const AS_GOOD = { rate: 0.05, points: 1 };
let puzzles = [];
let puzzleKey;
let restartedAt;
let shown;
let onChange;

export function watchMistakes(callback) {
  onChange = callback;
}

const mistakeHere = ({ view, mistakes }) => mistakes?.find(({ turn }) => turn === view.cursor);
const ownMistakes = ({ view, mistakes = [] }) =>
  mistakes.filter(({ turn }) => !view.players[view.turns[turn - 1].colour]?.isEngine);
const points = (number) => `${number.toFixed(1)} points`;

export const isRetrying = () => puzzles.length > 0;

export function endPuzzlesOfOtherGames(view) {
  if (!view.analysis || view.key !== puzzleKey) puzzles = [];
}

export function betterMarks(state) {
  const mistake = !isRetrying() && mistakeHere(state);
  return mistake ? [{ ...mistake.better, ring: "better" }] : [];
}

export function showMistakes(state) {
  const { view } = (shown = state);
  document.body.toggleAttribute("data-retrying", isRetrying());
  byId("puzzle").hidden = !isRetrying();
  byId("mistakes").hidden = !view.analysis;
  if (!view.analysis) return;
  byId("show-better").disabled = !mistakeHere(state);
  byId("retry").disabled = !ownMistakes(state).length || view.fork != null;
  byId("mistake").textContent = findings(state);
  if (!isRetrying()) return;
  byId("question").textContent = judged(state);
  byId("try-again").disabled = view.cursor === puzzles[0].turn - 1;
  byId("next-puzzle").disabled = puzzles.length < 2;
}

function findings(state) {
  const { view, mistakes, rates, losses, isJudged } = state;
  const [mistake, lost] = [mistakeHere(state), losses?.[view.cursor]];
  if (mistake) {
    const { before, after, better } = mistake;
    const cost = mistake.points == null ? `${percent(before, 0)} to ${percent(after, 0)}` : `${points(mistake.points)} lost`;
    return `Mistake: ${cost}. Better is ${better.move}.`;
  }
  if (!view.turns.length) return "";
  const here = lost == null ? "" : `${view.turns[view.cursor - 1].move} loses ${points(lost)}. `;
  if (isJudged) return here + (mistakes.length ? `${counted(mistakes.length, "mistake")} found` : "No mistakes found");
  const known = rates.filter((rate) => rate != null).length;
  return known ? `${here}Analysed ${known} of ${rates.length}` : "Not analysed yet";
}

function judged({ view, rates, losses }) {
  const [{ turn, before, better, played }] = puzzles;
  if (view.cursor !== turn) return `Find a better move than ${played}.`;
  const { move, colour } = view.turns[turn - 1];
  const hasEnded = view.result && turn === view.turns.length;
  if (hasEnded && view.winner === colour) return `Right: ${move} wins.`;
  if (move === better.move) return `Right: ${move} is best.`;
  if (move === played) return `No: ${move} is the move that was played.`;
  const blackRate = hasEnded ? view.finalRate : rates[turn];
  if (blackRate == null) return waitingFor(view, move);
  const [rate, lost] = [Math.abs(colour - blackRate), hasEnded ? null : losses?.[turn]];
  if (lost == null ? rate >= before - AS_GOOD.rate : lost <= AS_GOOD.points)
    return `Good: ${move} is as strong as ${better.move}.`;
  return lost == null ? `No: ${move} wins ${percent(rate, 0)}.` : `No: ${move} loses ${points(lost)}.`;
}

/** An answer starts the analysis again, but only once, since it may have stopped by failing. */
function waitingFor({ analysis, board }, move) {
  if (!analysis.isOn && restartedAt !== board.digest) {
    restartedAt = board.digest;
    send("analyse", { isOn: true });
  } else if (!analysis.isOn && !document.body.hasAttribute("data-waiting")) {
    return `The engine cannot judge ${move}.`;
  }
  return `Looking at ${move}…`;
}

function pose(remaining) {
  [puzzles, puzzleKey, restartedAt] = [remaining, shown.view.key, null];
  send("leave variation");
  if (isRetrying()) send("goto", { turn: puzzles[0].turn - 1 });
  onChange();
  if (isRetrying()) scrollTo(0, 0);
}

byId("show-better").addEventListener("click", () => {
  const { turn, better } = mistakeHere(shown);
  send("try", { turn: turn - 1, move: better.move });
});
byId("retry").addEventListener("click", () =>
  pose(ownMistakes(shown).map((each) => ({ ...each, played: shown.view.turns[each.turn - 1].move }))),
);
byId("try-again").addEventListener("click", () => pose(puzzles));
byId("next-puzzle").addEventListener("click", () => pose(puzzles.slice(1)));
byId("stop-retrying").addEventListener("click", () => pose([]));
