// The live search: its best moves as a table, and the choice of what the board shows.

import { showMarks } from "./board.js";
import { byId, changeDetector, fill, html, markChosen, option } from "./dom.js";
import { brief, count, counted, percent, signed } from "./format.js";
import { send } from "./link.js";
import { analysisMarks, lineMarks, proofMarks, swapMapMarks } from "./marks.js";
import { betterMarks, isRetrying } from "./mistakes.js";

const ROWS = 5;
const COLUMNS = {
  Move: ({ move }) => move,
  Win: ({ win }) => percent(win),
  Lead: ({ lead }) => signed(lead),
  Lost: ({ lost }) => lost?.toFixed(1) ?? "–",
  Visits: ({ visits }) => count(visits),
  Policy: ({ policy }) => percent(policy),
  q: ({ q }) => percent(q),
};
const USUAL_COLUMNS = ["Move", "Win", "Visits", "Policy", "q"];
const POINT_COLUMNS = ["Move", "Win", "Lead", "Lost", "Visits"];
const overlayButtons = byId("overlays").querySelectorAll("button");
const networksChanged = changeDetector();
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
  const offered = { solver: view.analysis.canSolve, territory: Boolean(view.prisoners) };
  const overlay = offered[view.analysis.overlay] === false ? "win" : view.analysis.overlay || "win";
  const columns = view.prisoners ? POINT_COLUMNS : USUAL_COLUMNS;
  byId("candidates").querySelectorAll("th").forEach((cell, index) => (cell.textContent = columns[index]));
  rows.forEach((row, rank) => {
    const move = candidate(rank);
    columns.forEach((name, index) => (row.cells[index].textContent = move ? COLUMNS[name](move) : ""));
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
  for (const button of overlayButtons) button.hidden = offered[button.dataset.overlay] === false;
  const showsMap = overlay === "win" && Boolean(view.swapMap);
  byId("swap-map-note").hidden = !showsMap;
  const searched = showsMap
    ? swapMapMarks(view.swapMap)
    : overlay === "solver"
      ? proofMarks(state.proof)
      : thoughts && overlay !== "territory"
        ? analysisMarks(thoughts, overlay)
        : [];
  const marks = candidate(pointedAt) ? lineMarks(line) : [...searched, ...betterMarks(state)];
  if (isRetrying()) showMarks([]);
  else showMarks(marks, overlay === "territory" ? state.ownership : null);

  markChosen(overlayButtons, (button) => button.dataset.overlay === overlay);
  if (thoughts) document.querySelector("[data-overlay=q]").disabled = thoughts.moves[0].q == null;
  const [text, isBusy] = progress(state, overlay);
  Object.assign(byId("search-figures"), { textContent: text, className: isBusy ? "busy" : "" });
  byId("toggle-analysis").textContent = view.analysis.isOn ? "Stop" : "Start";
  if (networksChanged(networks, view.analysis.network)) {
    fill(
      byId("analysis-network"),
      networks.map((name) => option(name)),
    ).value = view.analysis.network;
  }
}

function progress({ view, thoughts, proof, isPreparing, isDone }, overlay) {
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
    const name = button.dataset.overlay;
    send("overlay", { name });
    if (["solver", "territory"].includes(name)) send("analyse", { isOn: true });
  });
}
byId("toggle-analysis").addEventListener("click", () =>
  send("analyse", { isOn: !shown.view.analysis.isOn }),
);
byId("analysis-network").addEventListener("change", (event) =>
  send("network", { name: event.target.value }),
);
