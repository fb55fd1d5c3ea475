// The pieces of chess, shogi and animal shogi, each drawn in a cell around the origin.
// A letter is as in a diagram: upper case for the first player.

import { svg } from "./dom.js";

const path = (d, kind) => svg("path", { d, class: kind });
const disc = (cx, cy, r, kind) => svg("circle", { cx, cy, r, class: kind });
const oval = (cx, cy, rx, ry, kind) => svg("ellipse", { cx, cy, rx, ry, class: kind });

const FOOT = "M25 87h50v-6a6 6 0 0 0-6-6H31a6 6 0 0 0-6 6z";
const PEARLS = [[17, 29], [33, 20], [50, 15], [67, 20], [83, 29]];
const CHESSMEN = {
  P: () => [
    path("M35 75c7-8 9-15 9-23h-5a3.5 3.5 0 0 1 0-7h4a12.5 12.5 0 1 1 14 0h4a3.5 3.5 0 0 1 0 7h-5c0 8 2 15 9 23z"),
  ],
  N: () => [
    path("M33 75c0-13 13-18 15-30-4 5-10 5-14 8-3 3-5 7-9 5-5-2-8-6-5-11 5-7 8-16 15-22l1-12 8 8 4-8 4 9c18 4 22 30 18 53z"),
    path("M37 34l-2 3M25 50l-1 1M54 31c8 7 10 20 9 35", "trim"),
  ],
  B: () => [
    path("M35 75c4-4 6-8 6-13-9-5-11-15-5-24 3-5 9-10 14-15 5 5 11 10 14 15 6 9 4 19-5 24 0 5 2 9 6 13z"),
    disc(50, 17, 5.5),
    path("M56 37l-8 11M42 62h16", "trim"),
  ],
  R: () => [
    path("M33 75l4-35-8-7V17h10v7h6v-7h10v7h6v-7h10v16l-8 7 4 35z"),
    path("M38 40h24", "trim"),
  ],
  Q: () => [
    path("M32 75l2-10-16-34 17 19-1-27 11 24 5-29 5 29 11-24-1 27 17-19-16 34 2 10z"),
    PEARLS.map(([x, y]) => disc(x, y, 4.5)),
    path("M35 65h30", "trim"),
  ],
  K: () => [
    path("M47 29v-8h-6v-6h6V9h6v6h6v6h-6v8z"),
    path("M33 75l1-9c-10-9-17-17-14-25 4-9 17-9 24-1-2-7 1-12 6-12s8 5 6 12c7-8 20-8 24 1 3 8-4 16-14 25l1 9z"),
    path("M35 66h30M44 41l6 13 6-13M50 54v12", "trim"),
  ],
};

const KANJI = {
  ...{ P: "歩", L: "香", N: "桂", S: "銀", G: "金", B: "角", R: "飛", K: "玉" },
  ...{ "+P": "と", "+L": "杏", "+N": "圭", "+S": "全", "+B": "馬", "+R": "龍" },
};

const eyes = (apart, y) => [disc(-apart, y, 2.4, "eye"), disc(apart, y, 2.4, "eye")];
// Each with the steps that it may take, as on a number pad.
const ANIMALS = {
  C: ["8", () => [disc(0, 3, 20, "yellow"), path("M-3-17l3-7 3 7", "yellow"), eyes(8, -1), path("M-6 5H6L0 12z", "orange")]],
  "+C": ["789462", () => [path("M-9-14c-5-12 4-14 6-8 1-8 9-6 7 0 6-4 10 3 4 8z", "red"), disc(0, 3, 20, "cream"), eyes(8, -1), oval(0, 15, 3.5, 6, "red"), path("M-6 5H6L0 12z", "orange")]],
  E: ["7913", () => [oval(-17, -4, 11, 15, "grey"), oval(17, -4, 11, 15, "grey"), path("M-6 9a16 16 0 1 1 12 0c-1 7 1 10 6 11v7C-2 28-6 20-6 9z", "grey"), eyes(7, -7)]],
  G: ["8462", () => [path("M-6-16v-9M6-16v-9", "horn"), oval(-17, -11, 8, 4, "yellow"), oval(17, -11, 8, 4, "yellow"), oval(0, 1, 13, 21, "yellow"), oval(0, 16, 12, 9, "orange"), disc(0, -12, 3, "patch"), eyes(6, -3), eyes(4, 16)]],
  L: ["78946123", () => [disc(0, 0, 28, "orange"), disc(-13, -13, 5, "yellow"), disc(13, -13, 5, "yellow"), disc(0, 2, 18, "yellow"), eyes(7, -3), path("M-4 4H4L0 8zM0 8v3m-6 1q3 3 6-1 3 4 6 1", "nose")]],
};

const NAMES = {
  ...{ P: "pawn", N: "knight", B: "bishop", R: "rook", Q: "queen", K: "king" },
  ...{ L: "lance", S: "silver", G: "gold" },
};
const ANIMAL_NAMES = { C: "chick", "+C": "hen", E: "elephant", G: "giraffe", L: "lion" };

const DRAWINGS = {
  chess: (kind) => svg("g", { transform: "translate(-50 -50)" }, CHESSMEN[kind](), path(FOOT)),
  shogi: (kind) => [
    path("M0-45L30-35 39 44H-39L-30-35z", "wedge"),
    svg("text", { y: -5, lang: "ja", class: "kanji" }, KANJI[kind]),
    svg("text", { y: 32, class: "letter" }, kind),
  ],
  animals(kind) {
    const [steps, face] = ANIMALS[kind];
    const dot = (key) => disc(36 * (((key - 1) % 3) - 1), 36 * (1 - Math.floor((key - 1) / 3)), 3.6, "step");
    return [svg("rect", { x: -44, y: -44, width: 88, height: 88, rx: 10 }), face(), [...steps].map(dot)];
  },
};

export const hasFigurines = (style) => style in DRAWINGS;

export const ownerOf = (letter) => Number(letter !== letter.toUpperCase());

export function nameOf(style, letter) {
  const kind = letter.toUpperCase();
  if (style === "animals") return ANIMAL_NAMES[kind];
  return (kind.length > 1 ? "promoted " : "") + NAMES[kind.at(-1)];
}

/** Where both sides' pieces look alike, each faces away from its owner. */
export function figurine(style, letter, bottom = 0) {
  const [kind, owner] = [letter.toUpperCase(), ownerOf(letter)];
  const attributes = {
    class: `figurine of-${style} owner-${owner}${kind.length > 1 ? " promoted" : ""}`,
    transform: style !== "chess" && owner !== bottom && "rotate(180)",
  };
  return svg("g", attributes, DRAWINGS[style](kind));
}
