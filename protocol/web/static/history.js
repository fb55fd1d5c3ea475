// Undo and redo of edits. The tab keeps each game's earlier states, so they outlive the server.

import { byId } from "./dom.js";
import { recall, remember, send } from "./link.js";

const MOST_STEPS = 200;
const MOST_LETTERS = 1_000_000; // that are kept across a reload
const OTHER = { undo: "redo", redo: "undo" };
const histories = recall("history", {});
let shownKey;
let asked = null;
let lastRun;

const stepsOf = (key, way) => (histories[key] ??= { undo: [], redo: [] })[way];

export function showHistory({ key }) {
  shownKey = key;
  for (const way of Object.keys(OTHER)) {
    const [step, button] = [histories[key]?.[way].at(-1), byId(`${way}-edit`)];
    button.disabled = !step;
    button.title = `${button.ariaLabel}${step ? ` the ${step.name}` : ""} (${button.dataset.keys})`;
  }
}

/** The typing of one comment is one step. */
export function noteEdit({ key, name, run, before }) {
  const steps = stepsOf(key, "undo");
  const goesOn = run != null && lastRun === [key, run].join() && steps.length;
  lastRun = [key, run].join();
  if (goesOn) return;
  steps.push({ name, state: before });
  histories[key] = { undo: steps.slice(-MOST_STEPS), redo: [] };
  keep(key);
}

export function noteRevert({ key, before }) {
  const { name } = stepsOf(key, asked).pop();
  stepsOf(key, OTHER[asked]).push({ name, state: before });
  asked = lastRun = null;
  keep(key);
}

/** After a refusal, or a break in the link. */
export function forgetRevert() {
  asked = null;
}

/** This game's latest steps first, and then those of others while there is room. */
function keep(first) {
  let room = MOST_LETTERS;
  const fitting = (steps) =>
    steps.toReversed().filter(({ state }) => (room -= state.sgf.length) >= 0).reverse();
  const kept = [...new Set([first, ...Object.keys(histories).reverse()])].map((key) => [
    key,
    { undo: fitting(histories[key].undo), redo: fitting(histories[key].redo) },
  ]);
  const isUsed = ([, { undo, redo }]) => undo.length || redo.length;
  remember("history", Object.fromEntries(kept.filter(isUsed)));
}

for (const way of Object.keys(OTHER)) {
  byId(`${way}-edit`).addEventListener("click", () => {
    const step = stepsOf(shownKey, way).at(-1);
    if (step && !asked && send("revert", { key: shownKey, to: step.state })) asked = way;
  });
}
