// Holds what the server last said, and has each part of the page show it.

import { showAnalysePanel } from "./analyse-panel.js";
import { flipBoard, narrowScreen, showBoard, showMarks } from "./board.js";
import { isShowingRun, offerFiles, showBrowsePanel, watchBrowsing } from "./browse-panel.js";
import { showClocks } from "./clocks.js";
import { showCount } from "./count.js";
import { byId, markChosen } from "./dom.js";
import { placerFor, showEditing, watchEditing } from "./editing.js";
import { showGraph } from "./graph.js";
import { forgetRevert, noteEdit, noteRevert, showHistory } from "./history.js";
import "./keys.js";
import { connect, request, send } from "./link.js";
import { hintMarks, recordedMarks } from "./marks.js";
import { endPuzzlesOfOtherGames, showMistakes, watchMistakes } from "./mistakes.js";
import { markMistakes, showMoves } from "./moves.js";
import { answerSetup, giveUpSetup, openSetup } from "./new-game.js";
import { showPlayPanel } from "./play-panel.js";
import { showPlayers } from "./players.js";
import { keepGames } from "./recent.js";
import { showRecorded } from "./recorded.js";
import { download, openAddress, showLink } from "./sharing.js";
import { setSides } from "./sides.js";
import { showToast } from "./toast.js";
import { showTree } from "./tree.js";

const REFRESH_MILLISECONDS = 3000;
const modeButtons = document.querySelectorAll("nav button");
const state = {
  menu: null,
  view: null,
  thoughts: null,
  proof: null,
  ownership: null,
  isPreparing: false,
  isDone: false,
};

const findingsIn = ({ rates, leads, losses, mistakes, isJudged }) => ({ rates, leads, losses, mistakes, isJudged });

const RECEIVERS = {
  view(view) {
    const subject = (of) => of?.analysis && [of.key, of.board.digest, of.analysis.network].join();
    if (subject(view) !== subject(state.view)) state.thoughts = state.proof = state.ownership = null;
    state.isDone &&= Boolean(state.thoughts && view.analysis.isOn);
    Object.assign(state, { view }, findingsIn(view));
    setSides(view.sides);
    keepGames(view);
    endPuzzlesOfOtherGames(view);
    showLink(view);
    render();
  },
  analysis({ thoughts = state.thoughts, isDone, ...findings }) {
    Object.assign(state, { thoughts, isDone }, findingsIn(findings));
    showAnalysis();
  },
  ownership({ ownership }) {
    state.ownership = ownership;
    showAnalysis();
  },
  proof({ proof }) {
    state.proof = proof;
    showAnalysis();
  },
  preparing({ isPreparing }) {
    state.isPreparing = isPreparing;
    render();
  },
  loaded: answerSetup,
  edited: noteEdit,
  reverted: noteRevert,
  note: ({ text }) => showToast(text),
  error({ text }) {
    forgetRevert();
    showToast(text);
  },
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
  showEditing(view);
  showBoard(view, canMove, placerFor(view));
  byId("study").hidden = !view.origin || isShowingRun();
  showPlayers(view, state.isPreparing);
  showClocks(view, state.isPreparing);
  showCount(view);
  showRecorded(view);
  showMoves(view);
  showHistory(view);
  showTree(view);
  showFindings();
  if (mode === "analyse") {
    showAnalysis();
  } else if (play) {
    showPlayPanel(view);
    showMarks(hintMarks(canMove && play.hint));
  } else {
    showMarks(view.recorded ? recordedMarks(view.recorded) : []);
  }
}

function showAnalysis() {
  const { view, menu } = state;
  if (!view?.analysis || !menu) return;
  const networks = menu.games.find(({ name }) => name === view.game)?.networks ?? [
    view.analysis.network,
  ];
  showAnalysePanel({ ...state, networks });
  showFindings();
}

function showFindings() {
  showGraph(state);
  showMistakes(state);
  markMistakes(state.mistakes);
}

/** Asked again now and then, since a run that is going on gains checkpoints and games. */
async function refreshMenu() {
  try {
    offerFiles((state.menu = await request("menu")));
    render();
  } catch (error) {
    showToast(error.message);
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
byId("flip").addEventListener("click", () => {
  flipBoard();
  render();
});
narrowScreen.addEventListener("change", render);
for (const watch of [watchBrowsing, watchEditing, watchMistakes]) watch(render);
for (const id of ["review", "study"]) byId(id).addEventListener("click", () => send("study"));
(async function followFiles() {
  if (state.view?.mode === "browse" && !document.hidden && byId("offline").hidden)
    await refreshMenu();
  setTimeout(followFiles, REFRESH_MILLISECONDS);
})();
connect(
  (message) => RECEIVERS[message.type](message),
  (isUp) => {
    byId("offline").hidden = isUp;
    state.isPreparing = false;
    for (const task of isUp ? [openAddress, refreshMenu] : [giveUpSetup, forgetRevert]) task();
  },
);
