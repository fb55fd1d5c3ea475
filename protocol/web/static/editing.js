// Changing the game that is analysed: comments, marks, variations and set-up stones.

import { byId, markChosen } from "./dom.js";
import { send, sendSurely, unconfirmedOn } from "./link.js";
import { sides } from "./sides.js";

const comment = byId("comment");
const tools = document.querySelectorAll("[data-tool]");
let tool = "play";
let shown;
let onChange;

export function watchEditing(callback) {
  onChange = callback;
}

/** While stones are set up, marked or counted, what a click on a cell does; otherwise null. */
export function placerFor({ analysis, board, play }) {
  const cellOf = (row, column) => row * board.columns.length + column;
  if (play?.isCounted && board.owners)
    return (row, column) => board.stones[row][column] && send("dead", { cell: cellOf(row, column) });
  if (!analysis?.canSetUp || tool === "play") return null;
  const colour = Number(tool);
  return (row, column) => {
    const cell = cellOf(row, column);
    if (Number.isNaN(colour)) send("mark", { cell, shape: tool });
    else send("stone", { cell, colour: board.stones[row][column] === 1 - 2 * colour ? null : colour });
  };
}

const nodeOf = (view) => view?.tree?.line[view.cursor];
const subjectOf = (view) => `comment ${view.key} ${nodeOf(view)}`;

export function showEditing(view) {
  const edits = view.mode === "analyse";
  const isOther = !shown || subjectOf(view) !== subjectOf(shown);
  // Set once for a game, or the first letter of a first comment would move the box.
  if (view.key !== shown?.key || view.mode !== shown.mode)
    document.body.toggleAttribute("data-commented", Boolean(view.tree?.nodes.some((node) => node[2])));
  if (!edits || view.key !== shown?.key) tool = "play";
  shown = view;
  const text = unconfirmedOn(subjectOf(view))?.text ?? view.comment;
  if (isOther || text.trim() !== comment.value.trim()) comment.value = text;
  if (isOther) comment.scrollTop = 0;
  comment.readOnly = !edits;
  comment.placeholder = edits ? "Comment on this move" : "No comment on this move";
  byId("comment-card").hidden = !edits && !document.body.hasAttribute("data-commented");
  byId("editing").hidden = !edits;
  byId("tools").hidden = byId("mark-tools").hidden = !view.analysis?.canSetUp;
  byId("promote").disabled = byId("leave-variation").disabled = view.fork == null;
  byId("delete").disabled = !view.analysis?.canDelete;
  byId("download").classList.toggle("primary", view.isEdited);
  sides.forEach((side, colour) => {
    const button = document.querySelector(`[data-tool="${colour}"]`);
    button.title = `A click adds or removes a stone of ${side}'s`;
    if (button.textContent !== `+ ${side}`) button.textContent = `+ ${side}`;
  });
  markChosen(tools, (button) => button.dataset.tool === tool);
}

comment.addEventListener("input", () => {
  const details = { key: shown.key, index: nodeOf(shown), text: comment.value };
  sendSurely(subjectOf(shown), "comment", details);
});
byId("promote").addEventListener("click", () => send("promote"));
byId("leave-variation").addEventListener("click", () => send("leave variation"));
byId("other-side").addEventListener("click", () => send("other side"));
byId("delete").addEventListener("click", () => send("delete"));
for (const button of tools) {
  button.addEventListener("click", () => {
    tool = button.dataset.tool === tool ? "play" : button.dataset.tool;
    onChange();
  });
}
