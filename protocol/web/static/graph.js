// The first player's win rate over the game, or the lead in points. A click or a drag goes to a move.

import { byId, fill, markChosen, svg } from "./dom.js";
import { leadOf, percent } from "./format.js";
import { recall, remember, send } from "./link.js";
import { sides } from "./sides.js";

const MARGIN = { left: 52, right: 8, top: 7, bottom: 7 };
const LEAD_LIMITS = [5, 10, 20, 30, 50, 100, 200, 400];
const holder = byId("graph");
const scaleButtons = byId("graph-scales").querySelectorAll("button");
let scale = recall("graph", "lead");
let shown;
let pointedAt = null;

export function showGraph({ view, rates, leads, losses = [], mistakes = [] }) {
  byId("graph-card").hidden = !rates;
  const ending = (values, last) => values && [...values.slice(0, -1), values.at(-1) ?? last];
  shown = rates && {
    ...{ view, mistakes, losses: losses ?? [] },
    ...{ rates: ending(rates, view.finalRate), leads: ending(leads, view.finalLead) },
  };
  draw();
}

const lastTurn = () => Math.max(shown.rates.length - 1, 1);
const plotWidth = () => holder.clientWidth - MARGIN.left - MARGIN.right;

/** Each position's height from 0 to 1, the words at 0, 1/2 and 1, a point's height, and an even game's. */
function scaled({ rates, leads }) {
  if (!leads || scale !== "lead") return [rates, ["0%", "50%", "100%"], 0, 0.5];
  const known = leads.filter((lead) => lead != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  // On an axis around zero, a handicap game would be a flat line.
  const middle = known.length && Math.max(low, -high) > high - low ? 5 * Math.round((low + high) / 10) : 0;
  const most = Math.max(high - middle, middle - low);
  const limit = LEAD_LIMITS.find((each) => each >= most) ?? most;
  const heightOf = (lead) => (lead == null ? null : 0.5 + (lead - middle) / limit / 2);
  const ticks = [middle - limit, middle, middle + limit].map((lead) => (lead ? leadOf(lead, sides, 0) : "0"));
  return [leads.map(heightOf), ticks, 0.5 / limit, Math.min(Math.max(heightOf(0), 0), 1)];
}

function draw() {
  if (!shown) return;
  const { view, rates, leads, losses, mistakes } = shown;
  const [heights, ticks, pointHeight, even] = scaled(shown);
  const title = pointHeight ? "The lead" : `${sides[0]}'s win rate`;
  Object.assign(byId("graph-title"), { textContent: title, hidden: Boolean(leads) });
  byId("graph-scales").hidden = !leads;
  markChosen(scaleButtons, (button) => button.dataset.scale === scale);
  if (!holder.clientWidth) return;
  const [width, height] = [holder.clientWidth, holder.clientHeight];
  const x = (turn) => MARGIN.left + (plotWidth() * turn) / lastTurn();
  const y = (share) => MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - share);
  const points = heights.flatMap((share, turn) => (share == null ? [] : [[x(turn), y(share)]]));
  const area = points.length && [[points[0][0], y(even)], ...points, [points.at(-1)[0], y(even)]];
  const upright = (turn, kind, top = 1) =>
    svg("line", { x1: x(turn), x2: x(turn), y1: y(top), y2: y(0), class: kind });
  const dot = (turn, r, kind) =>
    heights[turn] != null && svg("circle", { cx: x(turn), cy: y(heights[turn]), r, class: kind });
  const read = Math.min(pointedAt ?? view.cursor, rates.length - 1);
  fill(
    holder,
    svg(
      "svg",
      { width, height, class: "chart", role: "img", "aria-label": `${title} after each move` },
      ticks.map((tick, index) => [
        svg("line", { x1: x(0), x2: x(lastTurn()), y1: y(index / 2), y2: y(index / 2), class: "rule" }),
        svg("text", { x: MARGIN.left - 7, y: y(index / 2), class: "tick end" }, tick),
      ]),
      losses.map((lost, turn) => lost * pointHeight > 0 && upright(turn, "lost", Math.min(lost * pointHeight, 1))),
      area ? svg("polygon", { points: area.join(" "), class: "area" }) : null,
      svg("polyline", { points: points.join(" "), class: "curve" }),
      view.fork != null && upright(view.fork, "stage"),
      pointedAt != null && upright(read, "rule"),
      upright(view.cursor, "cursor"),
      mistakes.map(({ turn }) => dot(turn, mistakes.length > 20 ? 2.5 : 4, "mistake")),
      dot(read, 4.5, "here"),
    ),
  );
  const place = read ? `after ${read}. ${view.turns[read - 1].move}` : "at the start";
  const figure = pointHeight ? leadOf(leads[read], sides) : percent(rates[read]);
  byId("graph-reading").textContent = heights[read] == null ? "" : `${figure} ${place}`;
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
for (const button of scaleButtons) {
  button.addEventListener("click", () => {
    remember("graph", (scale = button.dataset.scale));
    draw();
  });
}
