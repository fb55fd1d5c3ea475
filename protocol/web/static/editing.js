// Changing the game that is analysed: comments, variations and set-up stones.

import { byId, markChosen } from "./dom.js";
import { send } from "./link.js";

const comment = byId("comment");
const tools = byId("tools").querySelectorAll("[data-tool]");
let tool = "play";
let shown;
let onChange;

export function watchEditing(callback) {
  onChange = callback;
}

/** While stones are set up or counted, what a click on a cell does; otherwise null. */
export function placerFor({ analysis, board, play }) {
  if (play?.isCounted && board.owners)
    return (row, column) =>
      board.stones[row][column] && send("dead", { cell: row * board.columns.length + column });
  if (!analysis?.canSetUp || tool === "play") return null;
  const colour = Number(tool);
  return (row, column) => {
    const isThere = board.stones[row][column] === 1 - 2 * colour;
    send("stone", { cell: row * board.columns.length + column, colour: isThere ? null : colour });
  };
}

const nodeOf = (view) => view?.tree?.line[view.cursor];

export function showEditing(view) {
  const edits = view.mode === "analyse";
  const isTyping = document.activeElement === comment && nodeOf(view) === nodeOf(shown);
  shown = view;
  if (!edits) tool = "play";
  if (!isTyping) comment.value = view.comment;
  Object.assign(comment, { readOnly: !edits, hidden: !edits && !view.comment });
  byId("editing").hidden = !edits;
  byId("tools").hidden = !view.analysis?.canSetUp;
  byId("promote").disabled = byId("leave-variation").disabled = view.fork == null;
  byId("delete").disabled = !view.cursor;
  byId("download").classList.toggle("primary", view.isEdited);
  markChosen(tools, (button) => button.dataset.tool === tool);
}

comment.addEventListener("input", () =>
  send("comment", { index: nodeOf(shown), text: comment.value }),
);
byId("promote").addEventListener("click", () => send("promote"));
byId("leave-variation").addEventListener("click", () => send("leave variation"));
byId("other-side").addEventListener("click", () => send("other side"));
byId("delete").addEventListener("click", () => {
  const isBare = shown.cursor === shown.turns.length && !shown.comment;
  if (isBare || confirm("Delete this move, with its comment and all that follows it?"))
    send("delete");
});
for (const button of tools) {
  button.addEventListener("click", () => {
    tool = button.dataset.tool;
    onChange();
  });
}
addEventListener("beforeunload", (event) => shown?.hasUnsavedWork && event.preventDefault());
