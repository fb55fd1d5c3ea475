// The empty boards of chess and shogi, seen from either side, with room for the pieces in hand.

import { svg } from "./dom.js";
import { PITCH, cellsOf, gridBox, label, onGrid } from "./surfaces.js";

const TRAY = 1.45; // cells from the board's outer line of cells to the pieces in hand

function seenFrom({ rows, columns }, bottom) {
  return (row, column) =>
    bottom ? onGrid(rows.length - 1 - row, columns.length - 1 - column) : onGrid(row, column);
}

function tile([x, y], kind) {
  return svg("rect", { x: x - PITCH / 2, y: y - PITCH / 2, width: PITCH, height: PITCH, class: kind });
}

/** Beside the board, whichever way up it is. */
function coordinates(board, place, [row, column]) {
  const [x, y] = onGrid(row, column);
  return [
    board.columns.map((name, index) => label([place(0, index)[0], y], name, "small")),
    board.rows.map((name, index) => label([x, place(index, 0)[1]], name, "small")),
  ];
}

export function chess(board, { bottom }) {
  const place = seenFrom(board, bottom);
  const last = board.rows.length - 1;
  return {
    place,
    bottom,
    radius: 30,
    box: gridBox(board, 80),
    drawing: [
      svg("rect", { ...gridBox(board, 78), rx: 14, class: "wood" }),
      cellsOf(board).map(([row, column]) =>
        tile(place(row, column), (last - row + column) % 2 ? "light-square" : "dark-square"),
      ),
      coordinates(board, place, [last + 0.64, -0.64]),
    ],
  };
}

/** The hands lie above and below a large board on a narrow screen, and otherwise beside it. */
export function shogi(board, { bottom, isNarrow }) {
  const place = seenFrom(board, bottom);
  const [lastRow, lastColumn] = [board.rows.length - 1, board.columns.length - 1];
  const kinds = Object.keys(board.hands?.[0] ?? {});
  const isStacked = isNarrow && lastColumn > 4;
  const inHand = (colour, index) => {
    const [row, column] = isStacked
      ? [lastRow + TRAY - 0.1, lastColumn - index]
      : [lastRow - index, lastColumn + TRAY];
    return colour === bottom ? onGrid(row, column) : onGrid(lastRow - row, lastColumn - column);
  };
  const tray = (colour) => {
    const ends = [inHand(colour, 0), inHand(colour, kinds.length - 1)];
    const [x, y] = [0, 1].map((axis) => Math.min(ends[0][axis], ends[1][axis]) - 52);
    const [width, height] = [0, 1].map((axis) => Math.abs(ends[0][axis] - ends[1][axis]) + 104);
    return svg("rect", { x, y, width, height, rx: 12, class: "tray" });
  };
  const box = gridBox(board, 82);
  const [start, length] = isStacked ? ["y", "height"] : ["x", "width"];
  const room = kinds.length ? (TRAY - (isStacked ? 0.36 : 0.26)) * PITCH : 0;
  const stars = lastRow > 7 ? [2.5, 5.5].flatMap((row) => [onGrid(row, 2.5), onGrid(row, 5.5)]) : [];
  return {
    place,
    bottom,
    placeInHand: (colour, kind) => inHand(colour, kinds.indexOf(kind)),
    radius: 30,
    box: { ...box, [start]: box[start] - room, [length]: box[length] + 2 * room },
    drawing: [
      svg("rect", { ...gridBox(board, 78), rx: 14, class: "wood" }),
      cellsOf(board).map((cell) => tile(place(...cell), "grid")),
      stars.map(([cx, cy]) => svg("circle", { cx, cy, r: 7, class: "star" })),
      kinds.length > 0 && [tray(0), tray(1)],
      coordinates(board, place, [-0.64, lastColumn + 0.64]),
    ],
  };
}
