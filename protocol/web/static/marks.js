// What is drawn over the stones: figures for moves, numbered lines, and a hint.

import { svg } from "./dom.js";
import { brief } from "./format.js";
import { at, piece } from "./pieces.js";

const [FEWEST_SEARCHED_MARKS, MOST_SEARCHED_MARKS] = [5, 14];
const SMALLEST_SHARE = 0.005;
const EVEN = 0.05;

const whole = (share) =>
  share > 0 && share < SMALLEST_SHARE ? "<1" : String(Math.round(100 * share));

/** The strongest of `moves` by `figure`, each with a strength from 0 to 1. */
function byShare(moves, figure) {
  const most = Math.max(...moves.map(figure));
  return moves
    .filter((move) => figure(move) >= SMALLEST_SHARE)
    .map((move) => ({
      cell: move.cell,
      text: whole(figure(move)),
      strength: Math.sqrt(figure(move) / most),
      isBest: figure(move) === most,
    }));
}

function byWinRate(moves, figure) {
  const best = Math.max(...moves.map(figure));
  return moves.map((move) => ({
    cell: move.cell,
    text: whole(figure(move)),
    strength: Math.max(0, 1 - (best - figure(move)) / 0.25),
    isBest: figure(move) === best,
  }));
}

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

export const analysisMarks = (thoughts, overlay) => OVERLAYS[overlay](thoughts);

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
  return [...byShare(moves, (move) => move.share), { cell: played?.cell, ring: "played" }];
}

/** Where a cell is played twice, the first move stays on top. */
export const lineMarks = (line) =>
  line.map(({ cell, colour }, index) => ({ cell, colour, text: String(index + 1) })).reverse();

export function proofMarks(proof) {
  if (!proof) return [];
  const dots = { mustPlay: "must-play", dead: "useless", black: "kept-0", white: "kept-1" };
  return [
    ...Object.entries(dots).flatMap(([name, dot]) => proof[name].map((cell) => ({ cell, dot }))),
    ...hintMarks(proof.move),
  ];
}

export const hintMarks = (hint) => (hint ? [{ cell: hint.cell, ring: "hint" }] : []);

export function drawMark(mark, surface) {
  const { radius } = surface;
  const group = (kind, ...parts) =>
    svg("g", { class: `mark ${kind}`, transform: at(surface.place(...mark.cell)) }, parts);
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
    svg("text", { y: mark.below ? -10 : 0 }, mark.text),
    mark.below && svg("text", { y: 18, class: "below" }, mark.below),
  );
  disc.style.setProperty("--strength", mark.strength.toFixed(2));
  return disc;
}
