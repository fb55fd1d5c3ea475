// Holds what the server last said, and has each part of the page show it.

import { showAnalysePanel } from "./analyse-panel.js";
import { narrowScreen, showBoard, showMarks } from "./board.js";
import { isShowingRun, offerFiles, showBrowsePanel, watchBrowsing } from "./browse-panel.js";
import { byId, markChosen } from "./dom.js";
import { showGraph } from "./graph.js";
import "./keys.js";
import { connect, request, send } from "./link.js";
import { hintMarks, recordedMarks } from "./marks.js";
import { download, showMoves } from "./moves.js";
import { answerSetup, openSetup } from "./new-game.js";
import { showPlayPanel } from "./play-panel.js";
import { showPlayers } from "./players.js";
import { showRecorded } from "./recorded.js";
import { showError } from "./toast.js";

const modeButtons = document.querySelectorAll("nav button");
const state = {
  menu: null,
  view: null,
  thoughts: null,
  rates: null,
  isPreparing: false,
  isDone: false,
};

const RECEIVERS = {
  view(view) {
    const subject = (of) => of?.analysis && [of.board.digest, of.analysis.network].join();
    if (subject(view) !== subject(state.view)) state.thoughts = null;
    Object.assign(state, { view, rates: view.rates, isDone: false });
    render();
  },
  analysis({ thoughts = state.thoughts, rates, isDone }) {
    Object.assign(state, { thoughts, rates, isDone });
    showAnalysis();
  },
  preparing({ isPreparing }) {
    state.isPreparing = isPreparing;
    render();
  },
  started: () => answerSetup(),
  error: ({ text }) => answerSetup(text) || showError(text),
  download,
};

function render() {
  const { view, menu } = state;
  if (!view || !menu) return;
  const { mode, play } = view;
  if (mode === "browse") showBrowsePanel(view);
  const browsed = isShowingRun() ? "curves" : view.origin ? "game" : "nothing";
  Object.assign(document.body.dataset, { mode, stage: mode === "browse" ? browsed : "game" });
  markChosen(modeButtons, (button) => button.dataset.mode === mode);
  for (const panel of document.querySelectorAll("[data-panel]"))
    panel.hidden = panel.dataset.panel !== mode;

  const canMove =
    mode === "analyse" || Boolean(play?.awaitsPerson && view.cursor === view.turns.length);
  showBoard(view, canMove, canMove && Boolean(play?.canSwap));
  showPlayers(view, state.isPreparing);
  showRecorded(view);
  showGraph(view, state.rates);
  if (mode === "analyse") {
    showAnalysis();
  } else if (play) {
    showPlayPanel(view);
    showMarks(hintMarks(canMove && play.hint));
  } else {
    showMarks(view.recorded ? recordedMarks(view.recorded) : []);
  }
  showMoves(view, canMove);
}

function showAnalysis() {
  const { view, menu } = state;
  if (!view?.analysis || !menu) return;
  const networks = menu.games.find(({ name }) => name === view.game)?.networks ?? [
    view.analysis.network,
  ];
  showAnalysePanel({ ...state, networks });
  showGraph(view, state.rates);
}

/** Asked again now and then, since a run that is going on gains checkpoints and games. */
async function refreshMenu() {
  try {
    offerFiles((state.menu = await request("menu")));
    render();
  } catch (error) {
    showError(error.message);
  }
}

for (const button of modeButtons) {
  button.addEventListener("click", () => {
    send("mode", { mode: button.dataset.mode });
    if (button.dataset.mode === "browse") refreshMenu();
  });
}
byId("new-game").addEventListener("click", async () => {
  await refreshMenu();
  if (state.view && state.menu) openSetup(state.menu, state.view.setup);
});
narrowScreen.addEventListener("change", render);
watchBrowsing(render);
connect(
  (message) => RECEIVERS[message.type](message),
  (isUp) => {
    byId("offline").hidden = isUp;
    state.isPreparing = false;
    if (isUp) refreshMenu();
  },
);
