// What is drawn over the stones: figures for moves, numbered lines, and a hint.

import { svg } from "./dom.js";
import { brief, signed } from "./format.js";
import { arrow, at, piece } from "./pieces.js";

const [FEWEST_SEARCHED_MARKS, MOST_SEARCHED_MARKS] = [5, 14];
const SMALLEST_SHARE = 0.005;
const [MOST_ARROWS, LONGEST_ARROW_LINE] = [5, 6];
const POINTS_TO_FADE = 5;
const EVEN = 0.05;

const whole = (share) =>
  share > 0 && share < SMALLEST_SHARE ? "<1" : String(Math.round(100 * share));

const placeOf = ({ cell, origin, piece }) => ({ cell, origin, piece });

/** The strongest of `moves` by `figure`, each with a strength from 0 to 1. */
function byShare(moves, figure) {
  const most = Math.max(...moves.map(figure));
  return moves
    .filter((move) => figure(move) >= SMALLEST_SHARE)
    .map((move) => ({
      ...placeOf(move),
      text: whole(figure(move)),
      strength: Math.sqrt(figure(move) / most),
      isBest: figure(move) === most,
    }));
}

function byWinRate(moves, figure) {
  const best = Math.max(...moves.map(figure));
  return moves.map((move) => ({
    ...placeOf(move),
    text: whole(figure(move)),
    strength: Math.max(0, 1 - (best - figure(move)) / 0.25),
    isBest: figure(move) === best,
  }));
}

/** Where there are points, they tell more than a win rate does. */
const byPoints = ({ lost }) =>
  lost != null && {
    text: Math.abs(lost) < 10 ? signed(-lost) : signed(-lost).slice(0, -2),
    strength: Math.min(Math.max(1 - lost / POINTS_TO_FADE, 0), 1),
  };

const OVERLAYS = {
  win({ moves }) {
    const shown = moves
      .filter(
        (move, rank) =>
          move.win != null &&
          (rank < FEWEST_SEARCHED_MARKS || move.visits >= moves[0].visits / 200),
      )
      .slice(0, MOST_SEARCHED_MARKS);
    return byWinRate(shown, (move) => move.win).map((mark, rank) => ({
      ...mark,
      ...byPoints(shown[rank]),
      below: shown[rank].visits ? brief(shown[rank].visits) : "",
      isBest: !rank,
    }));
  },
  visits: ({ moves, simulations }) => byShare(moves, (move) => move.visits / simulations),
  policy: ({ moves }) => byShare(moves, (move) => move.policy),
  q: ({ moves }) =>
    byWinRate(
      moves.filter((move) => move.q != null),
      (move) => move.q,
    ),
  line: ({ moves }) => lineMarks(moves[0].line),
};

/** Arrows cross, so few can be read. */
export function analysisMarks(thoughts, overlay) {
  const marks = OVERLAYS[overlay](thoughts);
  if (overlay === "line" || !marks[0]?.piece) return marks;
  const ranked = overlay === "win" ? marks : marks.toSorted((a, b) => b.strength - a.strength);
  return ranked.slice(0, MOST_ARROWS).reverse();
}

/** The first moves to swap are coloured, and the even ones stand out. */
export const swapMapMarks = (moves) =>
  moves.map(({ cell, win }) => ({
    cell,
    text: whole(win),
    strength: win > 0.5 ? 1 : 0,
    isBest: Math.abs(win - 0.5) <= EVEN,
  }));

export function recordedMarks({ moves }) {
  const played = moves.find((move) => move.isPlayed);
  return [...byShare(moves, (move) => move.share), { ...played, ring: "played" }];
}

/** Where a cell is played twice, the first move stays on top. */
export const lineMarks = (line) =>
  line
    .slice(0, line[0]?.piece ? LONGEST_ARROW_LINE : undefined)
    .map((move, index) => ({ ...move, text: String(index + 1) }))
    .reverse();

export function proofMarks(proof) {
  if (!proof) return [];
  const dots = { mustPlay: "must-play", dead: "useless", black: "kept-0", white: "kept-1" };
  return [
    ...Object.entries(dots).flatMap(([name, dot]) => proof[name].map((cell) => ({ cell, dot }))),
    ...hintMarks(proof.move),
  ];
}

export const hintMarks = (hint) => (hint ? [{ ...hint, ring: "hint" }] : []);

/** What lies under all the figures, and the figure. A piece's move is an arrow that bears it. */
export function drawMark(mark, surface, toPlay) {
  const target = surface.place(...mark.cell);
  if (!mark.piece) return [null, figure(mark, surface.radius, target)];
  const start = mark.origin
    ? surface.place(...mark.origin)
    : surface.placeInHand(mark.colour ?? toPlay, mark.piece);
  const kind = mark.ring ?? (mark.colour == null ? (mark.isBest ? "best" : "other") : `step-${mark.colour}`);
  const line = svg("g", { class: `mark move ${kind}` }, arrow(start, target, mark.isBest || mark.ring ? 16 : 11));
  if (mark.ring) return [line, null];
  // Short of the head, so that two moves to one square can both be read.
  const length = Math.hypot(target[0] - start[0], target[1] - start[1]);
  const point = target.map((value, axis) => value + ((start[axis] - value) * 52) / length);
  const badge = figure({ ...mark, below: "" }, 36, point);
  badge.setAttribute("transform", `${at(point)} scale(0.62)`);
  return [line, badge];
}

function figure(mark, radius, point) {
  const group = (kind, ...parts) => svg("g", { class: `mark ${kind}`, transform: at(point) }, parts);
  if (mark.dot)
    return group(mark.dot, svg("circle", { r: radius * (mark.dot === "must-play" ? 0.9 : 0.35) }));
  if (mark.ring)
    return group(
      mark.ring,
      svg("circle", { r: mark.ring === "hint" ? radius * 0.78 : radius + 5 }),
    );
  if (mark.colour != null) {
    return group(
      `step-${mark.colour}`,
      piece("", mark.colour, radius * 0.9),
      svg("text", {}, mark.text),
    );
  }
  const disc = group(
    mark.isBest ? "figure best" : "figure",
    svg("circle", { r: radius * (mark.isBest ? 1 : 0.94) }),
    svg("text", { y: mark.below ? -10 : 0, class: mark.text.length > 3 && "long" }, mark.text),
    mark.below && svg("text", { y: 18, class: "below" }, mark.below),
  );
  disc.style.setProperty("--strength", mark.strength.toFixed(2));
  return disc;
}
