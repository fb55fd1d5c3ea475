// A record's own marks, labels and arrows, and what the rules or the network say of empty cells.

import { svg } from "./dom.js";
import { arrow, at } from "./pieces.js";

const FAINTEST_OWNER = 0.08;
const LONGEST_LABEL = 8;

const box = (half, attributes) =>
  svg("rect", { x: -half, y: -half, width: 2 * half, height: 2 * half, ...attributes });
const cross = (arm) => svg("path", { d: `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}` });

const SHAPES = {
  triangle: () => svg("polygon", { points: "0,-27 24,15 -24,15" }),
  square: () => box(20),
  circle: () => svg("circle", { r: 22 }),
  cross: () => cross(19),
  selected: () => box(44, { rx: 10 }),
  dimmed: () => box(50),
  "black-area": () => box(17, { rx: 4, class: "owned by-0" }),
  "white-area": () => box(17, { rx: 4, class: "owned by-1" }),
  label({ text }, isOnStone) {
    const letters = [...text].slice(0, LONGEST_LABEL);
    const words = svg("text", {}, letters.join(""));
    words.style.fontSize = `${Math.min(56, 130 / letters.length)}px`;
    return [!isOnStone && svg("circle", { r: 34, class: "ground" }), words];
  },
};

export function drawMarkup(markup, { stones }, surface) {
  return markup.map((mark) => {
    const { shape, cell, origin } = mark;
    const point = surface.place(...cell);
    if (origin)
      return svg("g", { class: `markup ${shape}` }, arrow(surface.place(...origin), point, 8, shape === "arrow"));
    const sign = stones[cell[0]][cell[1]];
    const kind = `markup ${shape}${sign ? ` on-${Number(sign < 0)}` : ""}`;
    return svg("g", { class: kind, transform: at(point), "data-cell": String(cell) }, SHAPES[shape](mark, sign));
  });
}

export const drawForbidden = (cells, surface) =>
  cells.map((cell) =>
    svg(
      "g",
      { class: "forbidden", transform: at(surface.place(...cell)), "data-cell": String(cell) },
      svg("title", {}, "Forbidden"),
      svg("circle", { r: 30 }),
      cross(15),
    ),
  );

/** A square for each point that is not plainly its stone's, the larger the surer. */
export function drawOwners(owners, { stones }, surface, largest) {
  return owners?.map((shares, row) =>
    shares.map((share, column) => {
      if (Math.abs(share) < FAINTEST_OWNER || Math.sign(share) === stones[row][column]) return null;
      const transform = at(surface.place(row, column));
      return box(largest * Math.sqrt(Math.abs(share)), { rx: 4, transform, class: `owned by-${Number(share < 0)}` });
    }),
  );
}
