// Black's win rate over the game. A click or a drag goes to that move.

import { byId, fill, svg } from "./dom.js";
import { percent } from "./format.js";
import { send } from "./link.js";

const MARGIN = { left: 38, right: 8, top: 7, bottom: 7 };
const holder = byId("graph");
let shown;
let pointedAt = null;

export function showGraph({ view, rates, mistakes = [] }) {
  byId("graph-card").hidden = !rates;
  shown = rates && { view, mistakes, rates: [...rates.slice(0, -1), rates.at(-1) ?? view.finalRate] };
  draw();
}

const lastTurn = () => Math.max(shown.rates.length - 1, 1);
const plotWidth = () => holder.clientWidth - MARGIN.left - MARGIN.right;

function draw() {
  if (!shown || !holder.clientWidth) return;
  const { view, rates, mistakes } = shown;
  const [width, height] = [holder.clientWidth, holder.clientHeight];
  const x = (turn) => MARGIN.left + (plotWidth() * turn) / lastTurn();
  const y = (rate) => MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - rate);
  const points = rates.flatMap((rate, turn) => (rate == null ? [] : [[x(turn), y(rate)]]));
  const area = points.length && [[points[0][0], y(0.5)], ...points, [points.at(-1)[0], y(0.5)]];
  const upright = (turn, kind) =>
    svg("line", { x1: x(turn), x2: x(turn), y1: y(1), y2: y(0), class: kind });
  const read = Math.min(pointedAt ?? view.cursor, rates.length - 1);
  fill(
    holder,
    svg(
      "svg",
      {
        width,
        height,
        class: "chart",
        role: "img",
        "aria-label": "Black's win rate after each move",
      },
      [0, 0.5, 1].map((rate) => [
        svg("line", { x1: x(0), x2: x(lastTurn()), y1: y(rate), y2: y(rate), class: "rule" }),
        svg("text", { x: MARGIN.left - 7, y: y(rate), class: "tick end" }, percent(rate, 0)),
      ]),
      area ? svg("polygon", { points: area.join(" "), class: "area" }) : null,
      svg("polyline", { points: points.join(" "), class: "curve" }),
      view.fork != null && upright(view.fork, "stage"),
      pointedAt != null && upright(read, "rule"),
      upright(view.cursor, "cursor"),
      mistakes.map(({ turn }) =>
        svg("circle", { cx: x(turn), cy: y(rates[turn]), r: 4, class: "mistake" }),
      ),
      rates[read] != null &&
        svg("circle", { cx: x(read), cy: y(rates[read]), r: 4.5, class: "here" }),
    ),
  );
  const place = read ? `after ${read}. ${view.turns[read - 1].move}` : "at the start";
  byId("graph-reading").textContent = `${percent(rates[read])} ${place}`;
  holder.dataset.points = points.length;
}

function follow(event) {
  const across = (event.clientX - holder.getBoundingClientRect().left - MARGIN.left) / plotWidth();
  const exact = across * lastTurn();
  const isNear = ({ turn }) => Math.abs(turn - exact) < Math.min((6 * lastTurn()) / plotWidth(), 1);
  const nearest = shown.mistakes.find(isNear)?.turn ?? Math.round(exact);
  const turn = Math.min(Math.max(nearest, 0), shown.rates.length - 1);
  if (event.buttons === 1 && (event.type === "pointerdown" || turn !== pointedAt))
    send("goto", { turn });
  pointedAt = turn;
  draw();
}

holder.addEventListener("pointerdown", follow);
holder.addEventListener("pointermove", follow);
holder.addEventListener("pointerleave", () => {
  pointedAt = null;
  draw();
});
new ResizeObserver(draw).observe(holder);
