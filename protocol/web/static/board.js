// The board: draws what the server sends, and reports which of its legal moves was clicked.

import { lastPointer } from "./clicks.js";
import { COLOURS, byId, changeDetector, fill, html, svg } from "./dom.js";
import { send } from "./link.js";
import { drawMark } from "./marks.js";
import { at, piece } from "./pieces.js";
import { PITCH, surfaceOf } from "./surfaces.js";

const LARGEST_CELL_PIXELS = 150;
const SMALLEST_TOUCH_PIXELS = 26; // a smaller cell is tapped twice, to aim and then to play
const LONGEST_LYING_RHOMBUS = 7;

export const narrowScreen = matchMedia("(max-width: 560px) and (orientation: portrait)");
const stillScreen = matchMedia("(prefers-reduced-motion: reduce)");

const holder = byId("board");
const [boardChanged, extrasChanged] = [changeDetector(), changeDetector()];
const marksLayer = svg("g", { class: "marks" });
let surface;
let shownTurn;
let place;

export function showBoard(view, canMove, canSwap, placer) {
  const { board } = view;
  const legal = canMove && !placer ? board.legal : [];
  place = placer;
  const isText = board.style === "text";
  const isUpright = narrowScreen.matches && board.columns.length > LONGEST_LYING_RHOMBUS;
  if (boardChanged(board, canMove, isUpright, Boolean(placer))) {
    surface = isText ? null : surfaceOf(board, isUpright);
    fill(holder, isText ? html("pre", { class: "card" }, board.text) : drawing(view, legal));
    if (board.last && view.cursor === shownTurn + 1 && !stillScreen.matches) animateArrival(board);
    shownTurn = view.cursor;
  }
  // They stay in place on the other side's turn, or the board would change size at every move.
  const extras = (view.mode === "browse" ? [] : board.legal)
    .filter(({ cell }) => isText || !cell)
    .map(({ move }) => move);
  if (canSwap) extras.push("swap");
  if (extrasChanged(extras, canMove)) {
    const button = (move) =>
      html(
        "button",
        { "data-move": move, disabled: !canMove, click: () => send("move", { move }) },
        move,
      );
    fill(byId("extra-moves"), extras.map(button));
    byId("extra-moves").classList.toggle("many", isText);
  }
}

export function showMarks(marks) {
  fill(
    marksLayer,
    surface && marks.filter((mark) => mark.cell).map((mark) => drawMark(mark, surface)),
  );
}

function drawing({ board, title, size }, legal) {
  const { x, y, width, height } = surface.box;
  const description = `${title} ${size.join(" by ")}, ${COLOURS[board.toPlay]} to move`;
  const picture = svg(
    "svg",
    {
      viewBox: [x, y, width, height].join(" "),
      class: board.style,
      role: "img",
      "aria-label": description,
    },
    surface.drawing,
    stones(board),
    territory(board),
    winningLine(board),
    marksLayer,
    legal.filter(({ cell }) => cell).map((move) => target(board, move)),
    place && board.stones.map((signs, row) => signs.map((_, column) => setUpTarget(row, column))),
  );
  picture.style.maxWidth = `${(width * LARGEST_CELL_PIXELS) / PITCH}px`;
  picture.style.setProperty("--label", `${Math.min(14 + 1.5 * Math.max(...size), 36)}px`);
  return picture;
}

/** A disc falls down its column; any other stone settles onto the board. */
function animateArrival({ last, style }) {
  const stone = holder.querySelector(`[data-cell="${last}"]`);
  const isFalling = style === "rack";
  const start = isFalling
    ? { translate: `0 ${-PITCH * last[0]}px` }
    : { scale: 1.15, opacity: 0.3 };
  const timing = isFalling ? { duration: 110 * Math.sqrt(last[0]), easing: "ease-in" } : 110;
  for (const part of stone?.children ?? []) part.animate([{ ...start, offset: 0 }], timing);
}

function stones(board) {
  const dead = new Set(board.dead.map(String));
  return board.stones.map((signs, row) =>
    signs.map((sign, column) => {
      if (!sign) return null;
      const [cell, colour] = [String([row, column]), sign > 0 ? 0 : 1];
      const isLast = cell === String(board.last);
      return svg(
        "g",
        {
          class: `placed${dead.has(cell) ? " dead" : ""}`,
          "data-cell": cell,
          transform: at(surface.place(row, column)),
        },
        piece(board.style, colour, surface.radius),
        isLast && lastMoveMark(board, colour),
      );
    }),
  );
}

const lastMoveMark = ({ style, winningLine }, colour) =>
  style === "squares"
    ? svg("rect", { x: -45, y: -45, width: 90, height: 90, rx: 8, class: "last frame" })
    : svg("circle", {
        r: surface.radius * (winningLine.length ? 0.62 : 0.36),
        class: `last on-${colour}`,
      });

function territory({ owners, stones }) {
  return owners?.map((signs, row) =>
    signs.map((sign, column) => {
      if (!sign || sign === stones[row][column]) return null;
      const [x, y] = surface.place(row, column);
      return svg("rect", {
        x: x - 17,
        y: y - 17,
        width: 34,
        height: 34,
        rx: 4,
        class: `owned by-${+(sign < 0)}`,
      });
    }),
  );
}

function winningLine({ winningLine: cells }) {
  const points = cells.map((cell) => surface.place(...cell));
  const line = (kind) => svg("polyline", { points: [points[0], ...points].join(" "), class: kind });
  return cells.length > 0 && svg("g", { class: "winning" }, line("casing"), line("core"));
}

function setUpTarget(row, column) {
  const area = surface.target([row, column]);
  area.setAttribute("data-place", [row, column]);
  return svg("g", { class: "target", click: () => place(row, column) }, area);
}

function target(board, { move, cell }) {
  const ghost = svg("g", { class: "ghost", transform: at(surface.place(...cell)) });
  const showGhost = () =>
    ghost.firstChild || ghost.append(piece(board.style, board.toPlay, surface.radius));
  const area = surface.target(cell);
  area.setAttribute("data-move", move);
  area.append(svg("title", {}, move));
  const group = svg("g", { class: "target", pointerenter: showGhost, click }, ghost, area);

  function click() {
    const isSmall = area.getBoundingClientRect().width < SMALLEST_TOUCH_PIXELS;
    if (lastPointer() === "touch" && isSmall && !group.classList.contains("aimed")) {
      holder.querySelector(".aimed")?.classList.remove("aimed");
      group.classList.add("aimed");
      group.toggleAttribute("data-repeats", true);
      showGhost();
    } else {
      group.toggleAttribute("data-repeats", false);
      send("move", { move });
    }
  }
  return group;
}
