// A board of pieces, moved by a drag or by two taps. A spot is a cell, or a kind of piece in hand.

import { fill, svg } from "./dom.js";
import { figurine, nameOf, ownerOf } from "./figurines.js";
import { send } from "./link.js";
import { at } from "./pieces.js";
import { PITCH } from "./surfaces.js";

const DRAG_PIXELS = 5;
const PROMOTION_ORDER = "QRBN";

const square = (point, attributes) =>
  svg("rect", { x: point[0] - PITCH / 2, y: point[1] - PITCH / 2, width: PITCH, height: PITCH, ...attributes });
const sourceOf = ({ origin, piece }) => (origin ? String(origin) : `*${piece}`);
const letterFor = (colour, kind) => (colour ? kind.toLowerCase() : kind);

/** Puts the pieces, the marks and the means to move on a picture of the empty board. */
export function layPieces(picture, board, surface, marksLayer, legal) {
  const { style, toPlay } = board;
  const [hints, dragged, chooser] = [svg("g", { class: "hints" }), svg("g"), svg("g")];
  const [points, figures, targets] = [new Map(), new Map(), []];
  const movesFrom = (spot) => legal.filter((move) => move.cell && sourceOf(move) === spot);
  let held = null;
  let drag = null;

  function add(spot, point, letter, ...parts) {
    points.set(spot, point);
    const kind = movesFrom(spot).length ? "spot movable" : "spot";
    const target = square(point, { class: kind, "data-spot": spot });
    targets.push(target);
    if (!letter) return null;
    target.append(svg("title", {}, nameOf(style, letter)));
    const attributes = { transform: at(point), "data-piece": letter, "data-at": spot };
    figures.set(spot, svg("g", attributes, svg("g", {}, figurine(style, letter, surface.bottom))));
    return [figures.get(spot), parts];
  }

  const onBoard = board.pieces.map((letters, row) =>
    letters.map((letter, column) => add(String([row, column]), surface.place(row, column), letter)),
  );
  const inHand = board.hands?.map((hand, colour) =>
    Object.entries(hand).map(([kind, number]) => {
      const point = surface.placeInHand(colour, kind);
      const badge = svg("g", { class: "held", transform: at(point) }, svg("circle", { cx: 32, cy: 32, r: 16 }), svg("text", { x: 32, y: 32 }, String(number)));
      const spot = `${colour === toPlay ? "*" : "other "}${kind}`;
      return number ? add(spot, point, letterFor(colour, kind), number > 1 && badge) : null;
    }),
  );
  const shaded = [board.lastOrigin, board.last].map(
    (cell) => cell && square(surface.place(...cell), { class: "last-square" }),
  );
  const check = board.check && svg("circle", { r: 48, class: "check", transform: at(surface.place(...board.check)) });
  picture.append(fill(svg("g"), shaded, check, onBoard, inHand, hints, marksLayer, dragged, targets, chooser));

  function hold(spot) {
    held = spot;
    const cells = new Map(movesFrom(spot).map(({ cell }) => [String(cell), cell]));
    const hint = ([row, column]) => {
      const takes = Boolean(board.pieces[row][column]);
      const transform = at(surface.place(row, column));
      return svg("circle", { r: takes ? 44 : 14, class: takes ? "takes" : "goes", transform });
    };
    fill(hints, spot && square(points.get(spot), { class: "held-square" }), [...cells.values()].map(hint));
  }

  /** False if the piece that is held cannot go there. */
  function moveTo(spot) {
    const moves = movesFrom(held).filter(({ cell }) => String(cell) === spot);
    if (moves.length > 1) offer(moves, points.get(spot));
    else if (moves.length) send("move", { move: moves[0].move });
    if (moves.length) hold(null);
    return moves.length > 0;
  }

  function offer(moves, [x, y]) {
    const rank = ({ piece }) => (piece.length > 1 ? -1 : PROMOTION_ORDER.indexOf(piece) + 1);
    const { box } = surface;
    const width = moves.length * PITCH;
    const left = Math.min(Math.max(x - width / 2, box.x + 10), box.x + box.width - width - 10);
    const choice = ({ move, piece }, index) => {
      const point = [left + (index + 0.5) * PITCH, y];
      return [
        svg("g", { transform: at(point) }, figurine(style, letterFor(toPlay, piece), toPlay)),
        fill(square(point, { class: "spot movable", "data-move": move }), svg("title", {}, nameOf(style, piece))),
      ];
    };
    fill(
      chooser,
      svg("rect", { ...box, rx: 14, class: "veil" }),
      svg("rect", { x: left - 6, y: y - 56, width: width + 12, height: 112, rx: 12, class: "chooser" }),
      moves.toSorted((a, b) => rank(a) - rank(b)).map(choice),
    );
  }

  picture.addEventListener("pointerdown", (event) => {
    if (event.button || drag) return;
    const { spot, move } = event.target.dataset;
    if (chooser.firstChild) {
      fill(chooser);
      if (move) send("move", { move });
    } else if (!(held && moveTo(spot))) {
      const [wasHeld, canMove] = [held === spot, movesFrom(spot).length > 0];
      hold(canMove ? spot : null);
      if (!canMove) return;
      drag = { start: event, wasHeld, figure: figures.get(spot) };
      picture.setPointerCapture(event.pointerId);
    }
  });
  picture.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!drag) return;
    const distance = Math.hypot(clientX - drag.start.clientX, clientY - drag.start.clientY);
    if (!dragged.firstChild && distance < DRAG_PIXELS) return;
    if (!dragged.firstChild) dragged.append(drag.figure.firstChild.cloneNode(true));
    drag.figure.classList.add("lifted");
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
    dragged.setAttribute("transform", `${at([x, y])} scale(1.12)`);
  });
  function letGo(event) {
    if (!drag) return;
    const [{ wasHeld, figure }, hasMoved] = [drag, Boolean(dragged.firstChild)];
    const spot = document.elementFromPoint(event.clientX, event.clientY)?.dataset.spot;
    drag = null;
    fill(dragged);
    figure.classList.remove("lifted");
    if (event.type === "pointerup" && hasMoved && spot !== held) moveTo(spot) || hold(null);
    else if (wasHeld) hold(null);
  }
  picture.addEventListener("pointerup", letGo);
  picture.addEventListener("pointercancel", letGo);
  // A finger on a piece drags it. Anywhere else it scrolls the page.
  picture.addEventListener("touchstart", (event) => drag && event.preventDefault(), { passive: false });
}

/** The piece that has just moved slides in from where it stood. */
export function slideLastMove(picture, board, surface) {
  const figure = picture.querySelector(`[data-at="${board.last}"]`);
  if (!figure) return;
  const { piece } = figure.dataset;
  const [toX, toY] = surface.place(...board.last);
  const [x, y] = board.lastOrigin
    ? surface.place(...board.lastOrigin)
    : surface.placeInHand(ownerOf(piece), piece.toUpperCase());
  const start = { translate: `${x - toX}px ${y - toY}px`, offset: 0 };
  figure.firstChild.animate([start], { duration: 140, easing: "ease-out" });
}
