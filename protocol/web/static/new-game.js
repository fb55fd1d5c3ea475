// The dialog that sets up a game.

import { surfaceOf } from "./board.js";
import { byId, fill, html, option, svg } from "./dom.js";
import { figurine, hasFigurines } from "./figurines.js";
import { sentence } from "./format.js";
import { NO_ANSWER, isLinked, send } from "./link.js";
import { at, chip, piece } from "./pieces.js";

const SEATS = ["black", "white"]; // the first player's and the second's, in any game
const OPENINGS = { "": "Free", swap: "Swap rule", swap2: "Swap2" };
const CLOCKS = {
  "": "None",
  "60+1": "1m + 1s",
  "180+2": "3m + 2s",
  "300+3": "5m + 3s",
  "600+5": "10m + 5s",
  "900+10": "15m + 10s",
  "1800+20": "30m + 20s",
  "60+3x10": "1m, 3×10s",
  "600+3x30": "10m, 3×30s",
  "1200+5x30": "20m, 5×30s",
};
const NO_RANK = "none";
const HANDICAP_KOMI = 0.5;
const EMBLEMS = { chess: ["K", "n"], shogi: ["K", "+R"], animals: ["L", "C"] };
const dialog = byId("setup");
const form = dialog.querySelector("form");
const fields = form.elements;
const chosenByHand = new Set(); // these no longer follow other fields
let games = [];
let asked = null;

const numbers = (low, high) => Array.from({ length: high - low + 1 }, (_, index) => low + index);
const chosenGame = () => games.find(({ name }) => name === fields.game.value);
const field = (name) => fields[name].closest("label");

/** A choice stays if it is still on offer. */
function offer(select, options, wanted = select.value) {
  fill(select, options).value = wanted;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

export function openSetup(menu, setup) {
  games = menu.games;
  waitFor(null);
  fill(byId("game-choices"), games.map(gameChoice));
  fill(byId("seats"), SEATS.map((seat) => seatFields(seat, menu.levels)));
  offer(fields.clock, Object.entries(CLOCKS).map((entry) => option(...entry)));
  fields.game.value = setup.game;
  offerChoicesOf(chosenGame());
  const [width, height] = setup.size.split("x");
  if (chosenGame().sizeRange) [fields.width.value, fields.height.value] = [width, height];
  showWhatApplies();
  for (const [name, value] of Object.entries(setup)) {
    const control = fields[name];
    if (control?.options) offer(control, [...control.options], value);
    else if (control) control.value = value;
  }
  if (width !== height) chosenByHand.add("height");
  showError("");
  showWhatApplies();
  if (!dialog.open) dialog.showModal();
}

/** The dialog stays open while the server loads the game, and nothing is replaced before that. */
export function answerSetup({ setup, error }) {
  if (!dialog.open || JSON.stringify(setup) !== JSON.stringify(asked)) return;
  showError(error);
  if (!error && send("new", { setup })) dialog.close();
}

export function giveUpSetup() {
  if (asked) showError(NO_ANSWER);
}

function showError(text) {
  Object.assign(byId("setup-error"), { textContent: sentence(text), hidden: !text });
  waitFor(null);
}

function waitFor(setup) {
  asked = setup;
  byId("start").classList.toggle("busy", Boolean(setup));
}

function gameChoice(game) {
  return html(
    "label",
    {},
    html("input", { type: "radio", name: "game", value: game.name }),
    hasFigurines(game.style) ? emblem(game) : smallBoard(game),
    html("span", {}, game.title),
  );
}

function emblem({ style }) {
  const figures = EMBLEMS[style].map((letter, index) =>
    svg("g", { transform: at([92 * index, 0]) }, figurine(style, letter)),
  );
  const ground = svg("rect", { x: -56, y: -62, width: 204, height: 124, rx: 12, class: "wood" });
  return svg("svg", { viewBox: "-60 -80 212 160", "aria-hidden": true }, ground, figures);
}

function smallBoard({ style, sides, hasGoalEdges }) {
  const blanks = ["", "", ""];
  const surface = surfaceOf({ style, hasGoalEdges, rows: blanks, columns: blanks });
  const { x, y, width, height } = surface.box;
  const stones = [[2, 0], [2, 1], [1, 1]].map((cell, turn) =>
    svg("g", { transform: at(surface.place(...cell)) }, piece(style, turn % 2, surface.radius, sides)),
  );
  const viewBox = [x, y, width, height].join(" ");
  return svg("svg", { viewBox, "aria-hidden": true }, surface.drawing, stones);
}

function seatFields(seat, levels) {
  const menu = (name, label, options) =>
    html("label", { class: label.toLowerCase() + "-field" }, label, html("select", { name }, options));
  return html(
    "fieldset",
    {},
    html("legend"),
    menu(seat, "Player", [option("person", "Person"), option("engine", "Engine")]),
    menu(`${seat}_rank`, "Rank", []),
    menu(`${seat}_level`, "Level", levels.map(({ level, title }) => option(level, title))),
    menu(`${seat}_network`, "Network", []),
  );
}

function offerChoicesOf({ style, sides, size, sizeRange, ruleSets, openings, ranks, networks }) {
  chosenByHand.clear();
  [fields.width, fields.height].forEach((select, axis) => {
    const lengths = sizeRange ? numbers(...sizeRange) : [size[axis]];
    offer(select, lengths.map((side) => option(side)), size[axis]);
    field(select.name).hidden = lengths.length === 1;
  });
  SEATS.forEach((seat, colour) => {
    offer(fields[`${seat}_network`], networks.map((name) => option(name)), networks[0]);
    offer(fields[`${seat}_rank`], [option(NO_RANK, "By level"), ranks.map((rank) => option(rank))], NO_RANK);
    const legend = fields[seat].closest("fieldset").querySelector("legend");
    fill(legend, chip(style, colour, sides), sides[colour], !colour && html("small", {}, "moves first"));
  });
  offer(fields.rules, ruleSets.map(({ name, title }) => option(name, title)));
  offer(fields.opening, ["", ...openings].map((name) => option(name, OPENINGS[name])), "");
  for (const name of ["rules", "komi", "handicap"]) field(name).hidden = !ruleSets.length;
  field("opening").hidden = !openings.length;
}

function showWhatApplies() {
  const { width, height } = fields;
  const most = (width.value === height.value && chosenGame().handicaps[width.value]) || 1;
  const stones = numbers(2, most).map((count) => option(count, `${count} stones`));
  offer(fields.handicap, [option(0, "None"), stones]);
  for (const seat of SEATS) {
    const isPerson = fields[seat].value !== "engine";
    field(`${seat}_rank`).hidden = isPerson || !chosenGame().ranks.length;
    field(`${seat}_level`).hidden = isPerson || fields[`${seat}_rank`].value !== NO_RANK;
    field(`${seat}_network`).hidden = isPerson;
  }
  field("seconds").hidden =
    Boolean(fields.clock.value) || SEATS.every((seat) => fields[seat].value !== "engine");
}

function usualKomi() {
  const rules = chosenGame().ruleSets.find(({ name }) => name === fields.rules.value);
  return !rules ? 0 : Number(fields.handicap.value) ? HANDICAP_KOMI : rules.komi;
}

form.addEventListener("change", ({ target }) => {
  const [[width, height], handicap] = [chosenGame().size, fields.handicap.value];
  chosenByHand.add(target.name);
  if (target.name === "game") offerChoicesOf(chosenGame());
  if (target.name === "width" && width === height && !chosenByHand.has("height"))
    fields.height.value = target.value;
  showWhatApplies();
  const bearsOnKomi = ["game", "rules", "handicap"].includes(target.name) || handicap !== fields.handicap.value;
  if (bearsOnKomi && !chosenByHand.has("komi")) fields.komi.value = usualKomi();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isLinked()) return showError(NO_ANSWER);
  const { width, height, ...choices } = Object.fromEntries(new FormData(form));
  waitFor({ ...choices, size: `${width}x${height}` });
  send("load", { setup: asked });
});
byId("cancel-setup").addEventListener("click", () => dialog.close());
