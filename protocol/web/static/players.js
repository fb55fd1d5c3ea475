// Who is playing, and a line on how the game stands.

import { clockFace } from "./clocks.js";
import { byId, fill, html } from "./dom.js";
import { counted } from "./format.js";
import { chip } from "./pieces.js";
import { sides } from "./sides.js";

const LONG_STATUS = 34; // letters

export function showPlayers(view, isPreparing) {
  const isOver = Boolean(view.result) && view.cursor === view.turns.length;
  fill(
    byId("players"),
    view.players.map(({ name, detail, rank }, colour) => {
      const hasWon = isOver && view.winner === colour;
      const isToMove = !isOver && view.board.toPlay === colour;
      const taken = view.prisoners?.[colour];
      const prisoners = view.prisoners && (view.play?.clocks ? `${taken} taken` : counted(taken, "prisoner"));
      return html(
        "div",
        {
          class: `player${isToMove ? " to-move" : ""}${hasWon ? " winner" : ""}`,
          title: `${name} ${detail}`,
        },
        chip(view.board.style, colour),
        html(
          "div",
          {},
          html("b", {}, name, prisoners && rank && html("small", {}, ` ${rank}`)),
          html("small", {}, hasWon ? "Winner" : (prisoners ?? detail)),
        ),
        view.play?.clocks && clockFace(colour),
      );
    }),
  );
  const [text, kind] = isOver ? [view.result, "result"] : statusOf(view, isPreparing);
  const status = byId("status");
  if (status.textContent !== text) status.textContent = text;
  status.className = kind ?? "";
  status.classList.toggle("long", text.length > LONG_STATUS);
}

function statusOf({ play, board, offers, players, cursor, turns, fork }, isPreparing) {
  const toMove = `${sides[board.toPlay]} to move`;
  if (!play) return [fork == null ? toMove : `${toMove}, in a variation`];
  if (cursor < turns.length) return ["Looking back: go to the end to play"];
  if (play.isPaused && (play.clocks || !play.awaitsPerson)) return ["Paused"];
  if (play.wantsHint || !play.awaitsPerson) {
    const task = play.wantsHint ? "Looking for a hint" : `${sides[board.toPlay]} is thinking`;
    return [isPreparing ? "Preparing the engine" : task, "busy"];
  }
  if (play.hint) return [`Hint: ${play.hint.move}`];
  if (play.stonesToPlace) return [`Swap2: place ${counted(play.stonesToPlace, "more stone")}`];
  const prompt = players[1 - board.toPlay].isEngine ? "Your move" : toMove;
  const isOpen = (word) => offers.some(({ move, isOpen }) => isOpen && move === word);
  if (isOpen("add-two")) return [`Play on as ${sides[board.toPlay]}, swap, or add two`];
  if (isOpen("swap") && cursor > 1) return [`Play on as ${sides[board.toPlay]}, or swap`];
  if (isOpen("swap")) return [`${prompt}, or swap`];
  if (board.check) return [`Check. ${prompt}`];
  const last = turns.at(-1);
  if (last?.move === "add-two" || !last?.isOffBoard) return [prompt];
  return [cursor > 2 && last.move === "swap" ? prompt : `${sides[last.colour]}: ${last.move}. ${prompt}`];
}
