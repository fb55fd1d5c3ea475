// The search that a file kept for the move about to be made.

import { byId, fill, html } from "./dom.js";
import { percent } from "./format.js";

const ROWS = 4;

export function showRecorded({ recorded, hasRecordedSearch, cursor, turns }) {
  const card = byId("recorded");
  card.hidden = !hasRecordedSearch;
  const moves = recorded?.moves ?? [];
  const played = moves.slice(ROWS).filter((move) => move.isPlayed);
  const row = ({ move, share, win, isPlayed }) =>
    html(
      "tr",
      {},
      html("td", {}, move, isPlayed && html("small", {}, " played")),
      html("td", {}, percent(share)),
      html("td", {}, percent(win)),
    );
  const absence =
    cursor < turns.length ? "None was kept for this move." : "Step back to see each move's search.";
  fill(
    card.querySelector("tbody"),
    recorded
      ? [...moves.slice(0, ROWS - played.length), ...played].map(row)
      : html("tr", {}, html("td", { colspan: 3, class: "note" }, absence)),
  );
}
