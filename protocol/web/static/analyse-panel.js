// The live search: its best moves as a table, and the choice of what the board shows.

import { showMarks } from "./board.js";
import { byId, changeDetector, fill, html, markChosen, option } from "./dom.js";
import { brief, count, counted, percent } from "./format.js";
import { recall, remember, send } from "./link.js";
import { analysisMarks, lineMarks, proofMarks, swapMapMarks } from "./marks.js";
import { betterMarks, isRetrying } from "./mistakes.js";

const ROWS = 5;
const overlayButtons = byId("overlays").querySelectorAll("button");
const networksChanged = changeDetector();
let overlay = recall("overlay", "win");
let pointedAt = null;
let shown;

// The rows stay and only their text changes, so that a click is not lost to an update.
const rows = Array.from({ length: ROWS }, (_, rank) =>
  html(
    "tr",
    {
      click: () => candidate(rank) && send("move", { move: candidate(rank).move }),
      pointerenter: (event) => pointAt(event.pointerType === "mouse" ? rank : null),
      pointerleave: () => pointAt(null),
    },
    Array.from({ length: 5 }, () => html("td")),
  ),
);

function candidate(rank) {
  const move = shown.thoughts?.moves[rank];
  return move?.win == null ? null : move;
}

function pointAt(rank) {
  pointedAt = rank;
  if (!byId("analyse-panel").hidden) showAnalysePanel(shown);
}

export function showAnalysePanel(state) {
  const { view, thoughts, networks } = (shown = state);
  rows.forEach((row, rank) => {
    const move = candidate(rank);
    const texts = move
      ? [move.move, percent(move.win), count(move.visits), percent(move.policy), percent(move.q)]
      : [];
    [...row.cells].forEach((cell, column) => (cell.textContent = texts[column] ?? ""));
    row.classList.toggle("clickable", Boolean(move));
  });
  const line = (candidate(pointedAt) ?? candidate(0))?.line ?? [];
  fill(
    byId("best-line"),
    line.length > 0 && [
      html("b", {}, pointedAt ? "Line " : "Best line "),
      line.map(({ move }) => move).join(" "),
    ],
  );
  if (overlay === "solver" && !view.analysis.canSolve) overlay = "win";
  document.querySelector("[data-overlay=solver]").hidden = !view.analysis.canSolve;
  const showsMap = overlay === "win" && Boolean(view.swapMap);
  byId("swap-map-note").hidden = !showsMap;
  const searched = showsMap
    ? swapMapMarks(view.swapMap)
    : overlay === "solver"
      ? proofMarks(state.proof)
      : thoughts
        ? analysisMarks(thoughts, overlay)
        : [];
  const marks = candidate(pointedAt) ? lineMarks(line) : [...searched, ...betterMarks(state)];
  showMarks(isRetrying() ? [] : marks);

  markChosen(overlayButtons, (button) => button.dataset.overlay === overlay);
  if (thoughts) document.querySelector("[data-overlay=q]").disabled = thoughts.moves[0].q == null;
  const [text, isBusy] = progress(state);
  Object.assign(byId("search-figures"), { textContent: text, className: isBusy ? "busy" : "" });
  byId("toggle-analysis").textContent = view.analysis.isOn ? "Stop" : "Start";
  if (networksChanged(networks, view.analysis.network)) {
    fill(
      byId("analysis-network"),
      networks.map((name) => option(name)),
    ).value = view.analysis.network;
  }
}

function progress({ view, thoughts, proof, isPreparing, isDone }) {
  const { isOn } = view.analysis;
  if (!view.board.legal.length) return ["The game is over here", false];
  if (overlay === "solver" && (proof?.outcome || isOn))
    return [proof?.outcome ?? (proof ? "Looking for a proof" : "Preparing the solver"), !proof?.outcome];
  if (!thoughts)
    return [!isOn ? "Stopped" : isPreparing ? "Preparing the engine" : "Searching", isOn];
  const simulations = counted(thoughts.simulations, "simulation");
  if (thoughts.isProven) return [`Proven, after ${simulations}`, false];
  return isOn && !isDone
    ? [`${simulations}, ${brief(thoughts.perSecond)}/s`, true]
    : [simulations, false];
}

fill(byId("candidates").tBodies[0], rows);
for (const button of overlayButtons) {
  button.addEventListener("click", () => {
    remember("overlay", (overlay = button.dataset.overlay));
    send("solver", { isOn: overlay === "solver" });
    if (overlay === "solver") send("analyse", { isOn: true });
    showAnalysePanel(shown);
  });
}
byId("toggle-analysis").addEventListener("click", () =>
  send("analyse", { isOn: !shown.view.analysis.isOn }),
);
byId("analysis-network").addEventListener("change", (event) =>
  send("network", { name: event.target.value }),
);
