// Who is playing, and a line on how the game stands.

import { COLOURS, byId, fill, html } from "./dom.js";
import { chip } from "./pieces.js";

export function showPlayers(view, isPreparing) {
  const isOver = Boolean(view.result) && view.cursor === view.turns.length;
  fill(
    byId("players"),
    view.players.map(({ name, detail }, colour) => {
      const hasWon = isOver && view.winner === colour;
      const isToMove = !isOver && view.board.toPlay === colour;
      return html(
        "div",
        {
          class: `player${isToMove ? " to-move" : ""}${hasWon ? " winner" : ""}`,
          title: `${name} ${detail}`,
        },
        chip(view.board.style, colour),
        html("div", {}, html("b", {}, name), html("small", {}, hasWon ? "Winner" : detail)),
      );
    }),
  );
  const [text, kind] = isOver ? [view.result, "result"] : statusOf(view, isPreparing);
  const status = byId("status");
  if (status.textContent !== text) status.textContent = text;
  status.className = kind ?? "";
}

function statusOf({ play, board, players, cursor, turns, fork }, isPreparing) {
  const toMove = `${COLOURS[board.toPlay]} to move`;
  if (!play) return [fork == null ? toMove : `${toMove}, in a variation`];
  if (cursor < turns.length) return ["Looking back. Go to the end to play on"];
  if (play.isPaused && !play.awaitsPerson) return ["Paused"];
  if (play.wantsHint || !play.awaitsPerson) {
    const task = play.wantsHint ? "Looking for a hint" : `${COLOURS[board.toPlay]} is thinking`;
    return [isPreparing ? "Preparing the engine for this board" : task, "busy"];
  }
  if (play.hint) return [`Hint: ${play.hint.move}`];
  const prompt = players[1 - board.toPlay].isEngine ? "Your move" : toMove;
  const last = turns.at(-1);
  if (play.canSwap) return [`${prompt}, or swap to take the first stone`];
  return [last?.isOffBoard ? `${COLOURS[last.colour]}: ${last.move}. ${prompt}` : prompt];
}
