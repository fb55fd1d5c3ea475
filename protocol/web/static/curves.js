// A run's training curves.

import { byId, fill, html, svg } from "./dom.js";
import { count, percent } from "./format.js";

const [WIDTH, HEIGHT] = [340, 170];
const MARGIN = { left: 42, right: 10, top: 16, bottom: 22 };
const NARROWEST_LABELLED_STAGE = 34;

export function showCurves(name, { totals, curves, stages }) {
  const figures = [
    ["Rounds", totals.round],
    ["Games", totals.games],
    ["Positions", totals.positions],
    ["Core-minutes", totals.core_seconds && Math.ceil(totals.core_seconds / 60)],
    ["Best round", totals.best_round],
  ].filter(([, value]) => value != null);
  const minutes = Math.max(totals.core_seconds / 60, 0.001);
  fill(
    byId("curves"),
    html("h2", {}, name),
    html(
      "dl",
      {},
      figures.map(([label, value]) =>
        html("div", {}, html("dt", {}, label), html("dd", {}, count(value))),
      ),
    ),
    html(
      "div",
      { class: "charts" },
      curves.map((curve) => chart(curve, stages, minutes)),
    ),
    html(
      "p",
      { class: "note" },
      curves.length
        ? "Time is in core-minutes. Dotted lines mark a new board size. Checkpoints are rated together from all their games. The dot is the best network, and each bar the 95% interval of the gap to it."
        : "This run has not finished a round yet.",
    ),
  );
}

/** Round numbers from at or below `low` to at or above `high`. */
function ticks(low, high) {
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from(
    { length: last - first + 1 },
    (_, index) => +((first + index) * step).toPrecision(6),
  );
}

function chart({ title, points, margins = [], marked = -1, isShare }, stages, minutes) {
  const bars = margins.map((margin, index) => {
    const [time, value] = points[index];
    return [time, value - margin, value + margin];
  });
  const values = [...points, ...bars].flatMap(([, ...levels]) => levels);
  const levels = isShare
    ? [0, 0.25, 0.5, 0.75, 1]
    : ticks(Math.min(...values), Math.max(...values));
  const [top, bottom] = [MARGIN.top, HEIGHT - MARGIN.bottom];
  const x = (time) => MARGIN.left + ((WIDTH - MARGIN.left - MARGIN.right) * time) / minutes;
  const y = (value) =>
    bottom - ((bottom - top) * (value - levels[0])) / (levels.at(-1) - levels[0]);
  const [latestTime, latest] = points.at(marked);
  return html(
    "figure",
    { class: "card" },
    html(
      "figcaption",
      {},
      html("span", {}, title),
      html(
        "b",
        {},
        isShare
          ? percent(latest, 0)
          : count(Math.abs(latest) < 100 ? +latest.toPrecision(3) : Math.round(latest)),
      ),
    ),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart", role: "img", "aria-label": title },
      levels.map((level) => [
        svg("line", { x1: x(0), x2: x(minutes), y1: y(level), y2: y(level), class: "rule" }),
        svg(
          "text",
          { x: x(0) - 6, y: y(level), class: "tick end" },
          isShare ? percent(level, 0) : String(level),
        ),
      ]),
      ticks(0, minutes)
        .filter((time) => time <= minutes)
        .map((time) => svg("text", { x: x(time), y: bottom + 13, class: "tick" }, String(time))),
      stages.map(({ board, from }, index) => {
        const [start, end] = [x(from), x(stages[index + 1]?.from ?? minutes)];
        return [
          index > 0 && svg("line", { x1: start, x2: start, y1: 2, y2: bottom, class: "stage" }),
          end - start > NARROWEST_LABELLED_STAGE &&
            svg("text", { x: (start + end) / 2, y: 6, class: "tick" }, board),
        ];
      }),
      bars.map(([time, low, high]) =>
        svg("line", { x1: x(time), x2: x(time), y1: y(low), y2: y(high), class: "interval" }),
      ),
      svg("polyline", {
        points: points.map(([time, value]) => [x(time), y(value)]).join(" "),
        class: "curve",
      }),
      svg("circle", { cx: x(latestTime), cy: y(latest), r: 4, class: "here" }),
    ),
  );
}
