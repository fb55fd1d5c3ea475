// The empty boards. Each style says where its cells lie, and draws what is under the stones.
// Cells are PITCH apart, and rows and columns may be fractions.

import { svg } from "./dom.js";

export const PITCH = 100;

const HEXAGON = [
  [-2, 1],
  [-1, 2],
  [1, 1],
  [2, -1],
  [1, -2],
  [-1, -1],
]; // thirds of a row and column
const SQUARE = [
  [-0.5, -0.5],
  [-0.5, 0.5],
  [0.5, 0.5],
  [0.5, -0.5],
];
const LONGEST_LYING_RHOMBUS = 7; // on a narrow screen
const EDGE_WIDTH = 1.32;
const EDGE_BEVEL = 0.5;

const range = (length) => [...Array(length).keys()];
export const onGrid = (row, column) => [column * PITCH, row * PITCH];
const has = ({ rows, columns, exists }, row, column) =>
  exists ? Boolean(exists[row]?.[column]) : row in rows && column in columns;
export const cellsOf = (board) =>
  range(board.rows.length)
    .flatMap((row) => range(board.columns.length).map((column) => [row, column]))
    .filter((cell) => has(board, ...cell));

const polygon = (place, corners, attributes) =>
  svg("polygon", { points: corners.map((corner) => place(...corner)).join(" "), ...attributes });

const around = (shape, [row, column]) => shape.map(([down, right]) => [row + down, column + right]);

export function label([x, y], text, kind = "") {
  return svg("text", { x, y, class: `coordinate ${kind}` }, text);
}

function boxOf(points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [x, y] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  return { x, y, width: Math.max(...xs) + margin - x, height: Math.max(...ys) + margin - y };
}

export const gridBox = ({ rows, columns }, margin) =>
  boxOf([onGrid(0, 0), onGrid(rows.length - 1, columns.length - 1)], margin);

const squareTarget = (cell) => polygon(onGrid, around(SQUARE, cell));

function hexagons(board, { isNarrow }) {
  const isUpright = isNarrow && board.hasGoalEdges && board.columns.length > LONGEST_LYING_RHOMBUS;
  const place = (row, column) => {
    const [x, y] = [(column + row / 2) * PITCH, (row * PITCH * Math.sqrt(3)) / 2];
    return isUpright ? [-y, x] : [x, y];
  };
  const shape = HEXAGON.map((corner) => corner.map((thirds) => thirds / 3));
  const cells = cellsOf(board);
  const target = (cell) => polygon(place, around(shape, cell));
  const tiles = cells.map((cell) => polygon(place, around(shape, cell), { class: "hexagon" }));
  const { names, box } = (board.hasGoalEdges ? goalEdges : bareEdges)(board, place, cells);
  return { place, radius: 41, box, target, drawing: [names, tiles] };
}

/** Names stand before each row's first cell and below each column's last. */
function bareEdges({ rows, columns }, place, cells) {
  const names = [
    ...rows.map((name, row) => [name, cells.find((cell) => cell[0] === row), [0, -0.8]]),
    ...columns.map((name, column) => [name, cells.findLast((cell) => cell[1] === column), [0.92, 0]]),
  ]
    .filter(([, cell]) => cell)
    .map(([name, [row, column], [down, right]]) => [place(row + down, column + right), name]);
  const corners = cells.flatMap((cell) => around(SQUARE, cell)).map((cell) => place(...cell));
  return {
    names: names.map(([point, name]) => label(point, name, "on-page")),
    box: boxOf([...corners, ...names.map(([point]) => point)], 24),
  };
}

function goalEdges(board, place) {
  const [bottom, right] = [board.rows.length - 1, board.columns.length - 1];
  const [far, near, middle] = [EDGE_WIDTH, EDGE_BEVEL, (EDGE_WIDTH + EDGE_BEVEL) / 2];
  const opposite = (corners) => corners.map(([row, column]) => [bottom - row, right - column]);
  const north = [
    [0, 0],
    [-middle, -middle],
    [-far, -near],
    [-far, right + far],
    [0, right],
  ];
  const west = [
    [0, 0],
    [-middle, -middle],
    [-near, -far],
    [bottom + far, -far],
    [bottom, 0],
  ];
  const half = [west[3], west[2], north[2]];
  const rim = [...half, ...opposite(half)];
  return {
    box: boxOf(
      rim.map((corner) => place(...corner)),
      14,
    ),
    names: [
      polygon(place, rim, { class: "rim" }),
      [west, opposite(west)].map((edge) => polygon(place, edge, { class: "edge white" })),
      [north, opposite(north)].map((edge) => polygon(place, edge, { class: "edge black" })),
      board.columns.map((name, column) =>
        [-0.95, bottom + 0.95].map((row) => label(place(row, column), name, "on-black")),
      ),
      board.rows.map((name, row) =>
        [-0.95, right + 0.95].map((column) => label(place(row, column), name, "on-white")),
      ),
    ],
  };
}

function starLines(length) {
  const inset = length < 12 ? 2 : 3;
  return length < 8 ? [] : [inset, length - 1 - inset, ...(length % 2 ? [(length - 1) / 2] : [])];
}

function intersections(board) {
  const [bottom, right] = [board.rows.length - 1, board.columns.length - 1];
  const cells = cellsOf(board);
  const isWhole = cells.length === (bottom + 1) * (right + 1);
  const lines = cells.flatMap(([row, column]) => [
    has(board, row, column + 1) ? `M${onGrid(row, column)}h${PITCH}` : "",
    has(board, row + 1, column) ? `M${onGrid(row, column)}v${PITCH}` : "",
  ]);
  const stars = starLines(bottom + 1)
    .flatMap((row) => starLines(right + 1).map((column) => [row, column]))
    .filter((cell) => has(board, ...cell))
    .filter(([row, column]) => bottom > 16 || (2 * row === bottom) === (2 * column === right));
  return {
    place: onGrid,
    radius: 47,
    box: gridBox(board, 112),
    target: squareTarget,
    drawing: [
      svg("rect", { ...gridBox(board, 108), rx: 18, class: "wood" }),
      svg("path", { d: lines.join(""), class: "grid" }),
      isWhole && svg("rect", { ...gridBox(board, 0), class: "grid border" }),
      stars.map(([row, column]) =>
        svg("circle", { cx: column * PITCH, cy: row * PITCH, r: 9, class: "star" }),
      ),
      board.columns.map((name, column) =>
        [-0.76, bottom + 0.76].map((row) => label(onGrid(row, column), name)),
      ),
      board.rows.map((name, row) =>
        [-0.77, right + 0.77].map((column) => label(onGrid(row, column), name)),
      ),
    ],
  };
}

function rack(board) {
  const { x, y, width, height } = gridBox(board, 64);
  const frame = { x: x - 18, y, width: width + 36, height };
  const floor = frame.y + frame.height;
  const bottom = board.rows.length - 1;
  return {
    place: onGrid,
    radius: 41,
    box: { x: frame.x - 24, y: frame.y - 4, width: frame.width + 48, height: frame.height + 48 },
    target: ([, column]) =>
      svg("rect", {
        x: column * PITCH - 50,
        y: -54,
        width: PITCH,
        height: bottom * PITCH + 108,
        rx: 14,
      }),
    drawing: [
      svg("rect", { ...frame, height: frame.height + 20, rx: 26, class: "rack" }),
      svg("rect", {
        x: frame.x - 20,
        y: floor - 6,
        width: frame.width + 40,
        height: 46,
        rx: 14,
        class: "rack-foot",
      }),
      cellsOf(board).map(([row, column]) =>
        svg("circle", { cx: column * PITCH, cy: row * PITCH, r: 41, class: "hole" }),
      ),
      board.columns.map((name, column) => label([column * PITCH, floor + 17], name, "on-rack")),
      board.rows.map((name, row) => label(onGrid(row, -0.62), name, "on-rack")),
    ],
  };
}

function squares(board) {
  const bottom = board.rows.length - 1;
  return {
    place: onGrid,
    radius: 38,
    box: gridBox(board, 84),
    target: squareTarget,
    drawing: [
      svg("rect", { ...gridBox(board, 80), rx: 16, class: "wood" }),
      cellsOf(board).map(([row, column]) =>
        svg("rect", {
          x: column * PITCH - 47,
          y: row * PITCH - 47,
          width: 94,
          height: 94,
          rx: 9,
          class: "tile",
        }),
      ),
      board.columns.map((name, column) => label(onGrid(bottom + 0.64, column), name, "small")),
      board.rows.map((name, row) => label(onGrid(row, -0.64), name, "small")),
    ],
  };
}

export const STONE_SURFACES = { hexagons, intersections, rack, squares };
