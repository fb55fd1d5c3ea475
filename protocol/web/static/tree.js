// The game tree: moves from left to right, and each variation on a row of its own.

import { byId, changeDetector, fill, svg } from "./dom.js";
import { send } from "./link.js";

const PITCH = 26;
const holder = byId("tree");
const picture = holder.querySelector("svg");
const [shapeChanged, cursorChanged] = [changeDetector(), changeDetector()];
const drawingChanged = changeDetector();
let places = [];
let shown;

/** Parents come before their children, and a node's first child right after it. */
function layOut(nodes) {
  const columns = [];
  for (const [parent] of nodes) columns.push(parent == null ? 0 : columns[parent] + 1);
  const [rows, firstFree] = [[], []];
  for (let start = 0, end = 0; start < nodes.length; start = ++end) {
    while (nodes[end + 1]?.[0] === end) end++;
    const from = Math.max(columns[start] - 1, 0);
    let row = 0;
    for (let column = from; column <= columns[end]; column++)
      row = Math.max(row, firstFree[column] ?? 0);
    for (let column = from; column <= columns[end]; column++) firstFree[column] = row + 1;
    for (let index = start; index <= end; index++) rows[index] = row;
  }
  return columns.map((column, index) => [(column + 0.6) * PITCH, (rows[index] + 0.6) * PITCH]);
}

export function showTree({ tree, cursor }) {
  byId("tree-card").hidden = !tree;
  if (!tree) return;
  shown = { ...tree, here: tree.line[cursor] };
  const isNew = shapeChanged(tree.nodes);
  if (isNew) {
    places = layOut(tree.nodes);
    ["width", "height"].forEach((name, axis) => {
      const furthest = places.reduce((most, place) => Math.max(most, place[axis]), 0);
      picture.setAttribute(name, furthest + 0.6 * PITCH);
    });
  }
  if (cursorChanged(shown.here) || isNew) scrollToCursor();
  draw(isNew);
}

function scrollToCursor() {
  const [x, y] = places[shown.here];
  const within = (value, middle, span) =>
    Math.min(Math.max(value, middle + 1.5 * PITCH - span), middle - 1.5 * PITCH);
  holder.scrollLeft = within(holder.scrollLeft, x, holder.clientWidth);
  holder.scrollTop = within(holder.scrollTop, y, holder.clientHeight);
}

/** Only what is in sight, since a file may have many thousands of nodes. */
function draw(isNew) {
  const { nodes, line, here } = shown;
  const [left, top] = [holder.scrollLeft - 2 * PITCH, holder.scrollTop - 2 * PITCH];
  const [right, bottom] = [left + innerWidth, top + holder.clientHeight + 4 * PITCH];
  if (!drawingChanged(line, here, left, top, right, bottom) && isNew !== true) return;
  const onLine = new Set(line);
  const [edges, stones] = [[], []];
  nodes.forEach(([parent, colour, hasComment], index) => {
    const [[x, y], [fromX, fromY]] = [places[index], places[parent ?? index]];
    if (x < left || x > right || y < top || fromY > bottom) return;
    const kind = onLine.has(index) ? "on-line" : "";
    const d = `M${fromX} ${fromY}V${Math.max(y - PITCH, fromY)}L${x} ${y}`;
    edges.push(svg("path", { d, class: kind }));
    if (y > bottom) return;
    const attributes = {
      class: `node by-${colour} ${kind}`,
      transform: `translate(${x} ${y})`,
      "data-node": index,
      "aria-current": index === here && "step",
    };
    stones.push(
      svg(
        "g",
        attributes,
        svg("rect", { x: -PITCH / 2, y: -PITCH / 2, width: PITCH, height: PITCH, rx: 7 }),
        svg("circle", { r: colour == null ? 5 : 9.5 }),
        colour != null && svg("text", {}, String(Math.round(x / PITCH - 0.6))),
        hasComment > 0 && svg("circle", { cx: 8, cy: -8, r: 3.5, class: "noted" }),
      ),
    );
  });
  fill(picture, edges, stones);
}

holder.addEventListener("click", ({ target }) => {
  const index = target.closest("[data-node]")?.dataset.node;
  if (index) send("node", { index: Number(index) });
});
holder.addEventListener("scroll", draw);
new ResizeObserver(() => shown && (scrollToCursor(), draw())).observe(holder);
