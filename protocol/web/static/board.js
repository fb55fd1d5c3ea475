// The board: draws what the server sends, and reports which of its legal moves was clicked.

import { lastPointer } from "./clicks.js";
import { byId, changeDetector, fill, html, svg } from "./dom.js";
import { hasFigurines } from "./figurines.js";
import { recall, remember, send } from "./link.js";
import { drawMark } from "./marks.js";
import { drawForbidden, drawMarkup, drawOwners } from "./markup.js";
import { layPieces, slideLastMove } from "./piece-board.js";
import { chess, shogi } from "./piece-surfaces.js";
import { at, piece } from "./pieces.js";
import { sides } from "./sides.js";
import { PITCH, STONE_SURFACES, cellsOf } from "./surfaces.js";

const LARGEST_CELL_PIXELS = 150;
const SMALLEST_TOUCH_PIXELS = 26; // a smaller cell is tapped twice, to aim and then to play
const WIDE = 1.3; // such a board has the cards below it, and any other beside it
const SURFACES = { ...STONE_SURFACES, chess, shogi, animals: shogi };
const OFFER_NAMES = { "add-two": "Add two", win: "Declare" };

export const narrowScreen = matchMedia("(max-width: 560px) and (orientation: portrait)");
const stillScreen = matchMedia("(prefers-reduced-motion: reduce)");

const holder = byId("board");
const [boardChanged, extrasChanged] = [changeDetector(), changeDetector()];
const marksLayer = svg("g", { class: "marks" });
let surface;
let shown;
let place;
let flippedKey = recall("flipped", null);

export const surfaceOf = (board, outlook = { bottom: 0 }) => SURFACES[board.style](board, outlook);

export function flipBoard() {
  remember("flipped", (flippedKey = flippedKey === shown.key ? null : shown.key));
}

export function showBoard(view, canMove, placer) {
  const { board, markup, players } = view;
  const legal = canMove && !placer ? board.legal : [];
  const isText = board.style === "text";
  // A person who plays an engine sits at the bottom.
  const isSecond = Boolean(players[0].isEngine && !players[1].isEngine);
  const bottom = Number(isSecond !== (flippedKey === view.key));
  const outlook = { bottom, isNarrow: narrowScreen.matches };
  const isNextTurn = view.key === shown?.key && view.cursor === shown.cursor + 1;
  [place, shown] = [placer, view];
  if (boardChanged(board, markup, sides, canMove, outlook, Boolean(placer))) {
    surface = isText ? null : surfaceOf(board, outlook);
    fill(holder, isText ? html("pre", { class: "card" }, board.text) : drawing(view, legal));
    const isWide = isText || (!board.pieces && surface.box.width > WIDE * surface.box.height);
    document.body.dataset.shape = isWide ? "wide" : "square";
    if (board.last && isNextTurn && !stillScreen.matches) animateArrival(board);
  }
  byId("flip").hidden = !board.pieces;
  showExtras(view, canMove, isText);
}

/** They stay in place on the other side's turn and after the end, for no other to take it. */
function showExtras({ board, offers, mode }, canMove, isText) {
  const offered = new Set(offers.map(({ move }) => move));
  const others = board.legal.filter(({ move, cell }) => (isText || !cell) && !offered.has(move));
  const extras = mode === "browse" ? [] : [...offers, ...others.map(({ move }) => ({ move, isOpen: true }))];
  const row = byId("extra-moves");
  if (extrasChanged(extras.map(({ move }) => move), isText)) {
    const button = ({ move }) =>
      html("button", { "data-move": move, click: () => send("move", { move }) }, OFFER_NAMES[move] ?? move);
    fill(row, extras.map(button)).classList.toggle("many", isText);
  }
  extras.forEach(({ isOpen }, index) => (row.children[index].disabled = !(isOpen && canMove)));
}

/** A figure gives way to a label of the record's own. */
export function showMarks(marks, ownership) {
  if (!surface) return;
  const marked = new Set(shown.markup.map(({ cell, origin }) => !origin && String(cell)));
  const drawn = marks
    .filter((mark) => mark.cell)
    .map((mark) => (marked.has(String(mark.cell)) ? { ...mark, text: "", below: "" } : mark))
    .map((mark) => drawMark(mark, surface, shown.board.toPlay));
  fill(
    marksLayer,
    drawOwners(ownership, shown.board, surface, 27),
    drawn.map(([under]) => under),
    drawn.map(([, over]) => over),
  );
}

function drawing({ board, markup, title }, legal) {
  const { x, y, width, height } = surface.box;
  const picture = svg(
    "svg",
    {
      viewBox: [x, y, width, height].join(" "),
      class: board.style,
      role: "img",
      "aria-label": `${title}, ${sides[board.toPlay]} to move`,
    },
    surface.drawing,
    !board.pieces && [
      stones(board, markup),
      drawOwners(board.owners, board, surface, 17),
      drawForbidden(board.forbidden, surface),
      winningLine(board),
      marksLayer,
      drawMarkup(markup, board, surface),
      legal.filter(({ cell }) => cell).map((move) => target(board, move)),
      place && cellsOf(board).map((cell) => setUpTarget(...cell)),
    ],
  );
  if (board.pieces) layPieces(picture, board, surface, marksLayer, legal);
  const side = Math.max(board.rows.length, board.columns.length);
  picture.style.maxWidth = `${(width * LARGEST_CELL_PIXELS) / PITCH}px`;
  picture.style.setProperty("--label", `${Math.min(14 + 1.5 * side, 36)}px`);
  return picture;
}

/** A disc falls down its column; any other stone settles onto the board. */
function animateArrival(board) {
  const { last, style } = board;
  if (hasFigurines(style)) return slideLastMove(holder, board, surface);
  const stone = holder.querySelector(`[data-cell="${last}"]`);
  const isFalling = style === "rack";
  const start = isFalling
    ? { translate: `0 ${-PITCH * last[0]}px` }
    : { scale: 1.15, opacity: 0.3 };
  const timing = isFalling ? { duration: 110 * Math.sqrt(last[0]), easing: "ease-in" } : 110;
  for (const part of stone?.children ?? []) part.animate([{ ...start, offset: 0 }], timing);
}

function stones(board, markup) {
  const dead = new Set(board.dead.map(String));
  const isMarked = markup.some(({ cell }) => String(cell) === String(board.last));
  return board.stones.map((signs, row) =>
    signs.map((sign, column) => {
      if (!sign) return null;
      const [cell, colour] = [String([row, column]), sign > 0 ? 0 : 1];
      return svg(
        "g",
        {
          class: `placed${dead.has(cell) ? " dead" : ""}`,
          "data-cell": cell,
          transform: at(surface.place(row, column)),
        },
        piece(board.style, colour, surface.radius),
        cell === String(board.last) && !isMarked && lastMoveMark(board, colour),
      );
    }),
  );
}

/** A dot, since a ring is one of a record's marks. */
const lastMoveMark = ({ style }, colour) =>
  style === "squares"
    ? svg("rect", { x: -45, y: -45, width: 90, height: 90, rx: 8, class: "last frame" })
    : svg("circle", { r: surface.radius * 0.26, class: `last on-${colour}` });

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
    const box = area.getBoundingClientRect();
    const isSmall = Math.min(box.width, box.height) < SMALLEST_TOUCH_PIXELS;
    if (lastPointer() === "touch" && isSmall && !group.classList.contains("aimed")) {
      holder.querySelector(".aimed")?.classList.remove("aimed");
      holder.querySelector("#tap-note")?.remove();
      group.classList.add("aimed");
      group.toggleAttribute("data-repeats", true);
      showGhost();
      const { top, bottom } = holder.getBoundingClientRect();
      const side = box.top < (top + bottom) / 2 ? "below" : "above";
      holder.append(html("p", { id: "tap-note", class: side, role: "status" }, `Tap ${move} again to play it`));
    } else {
      group.toggleAttribute("data-repeats", false);
      send("move", { move });
    }
  }
  return group;
}
