// The dialog that sets up a game.

import { COLOURS, byId, fill, html, option, svg } from "./dom.js";
import { sentence } from "./format.js";
import { send } from "./link.js";
import { at, chip, piece } from "./pieces.js";
import { surfaceOf } from "./surfaces.js";

const SIDES = COLOURS.map((name) => name.toLowerCase());
const LEVEL_NAMES = { 1: "1, beginner", 10: "10, strongest" };
const dialog = byId("setup");
const form = dialog.querySelector("form");
const fields = form.elements;
let games = [];
let asked = null;

const numbers = (low, high) => Array.from({ length: high - low + 1 }, (_, index) => low + index);
const chosenGame = () => games.find(({ name }) => name === fields.game.value);

export function openSetup(menu, setup) {
  games = menu.games;
  waitFor(null);
  fill(byId("game-choices"), games.map(gameChoice));
  fill(byId("seats"), SIDES.map(seat));
  fields.game.value = setup.game;
  offerChoicesOf(chosenGame());
  [fields.width.value, fields.height.value] = setup.size.split("x");
  fields.swap.checked = setup.swap;
  if (chosenGame().ruleSets.length) fields.rules.value = setup.rules;
  for (const name of [
    "komi",
    "seconds",
    ...SIDES.flatMap((side) => [side, `${side}_level`, `${side}_network`]),
  ]) {
    fields[name].value = setup[name];
  }
  byId("setup-error").hidden = true;
  showWhatApplies();
  if (!dialog.open) dialog.showModal();
}

/** The dialog stays open while the server loads the game, and nothing is replaced before that. */
export function answerSetup({ setup, error }) {
  if (!dialog.open || JSON.stringify(setup) !== JSON.stringify(asked)) return;
  Object.assign(byId("setup-error"), { textContent: sentence(error ?? ""), hidden: !error });
  waitFor(null);
  if (error) return;
  dialog.close();
  send("new", { setup });
}

function waitFor(setup) {
  asked = setup;
  byId("start").classList.toggle("busy", Boolean(setup));
}

function gameChoice({ name, title, style }) {
  const blanks = ["", "", ""];
  const surface = surfaceOf({ style, rows: blanks, columns: blanks });
  const { x, y, width, height } = surface.box;
  const stones = [
    [2, 0],
    [2, 1],
    [1, 1],
  ].map((cell, turn) =>
    svg("g", { transform: at(surface.place(...cell)) }, piece(style, turn % 2, surface.radius)),
  );
  return html(
    "label",
    {},
    html("input", { type: "radio", name: "game", value: name }),
    svg(
      "svg",
      { viewBox: [x, y, width, height].join(" "), "aria-hidden": true },
      surface.drawing,
      stones,
    ),
    html("span", {}, title),
  );
}

function seat(side, colour) {
  const menu = (name, label, options) =>
    html(
      "label",
      {},
      label,
      html("select", { name, "aria-label": `${COLOURS[colour]} ${label.toLowerCase()}` }, options),
    );
  const levels = numbers(1, 10).map((level) => option(level, LEVEL_NAMES[level] ?? level));
  return html(
    "fieldset",
    {},
    html(
      "legend",
      {},
      chip("", colour),
      COLOURS[colour],
      !colour && html("small", {}, "moves first"),
    ),
    menu(side, "Player", [option("person", "Person"), option("engine", "Engine")]),
    menu(`${side}_level`, "Level", levels),
    menu(`${side}_network`, "Network", []),
  );
}

function offerChoicesOf({ size, sizeRange, komi, ruleSets, networks }) {
  [fields.width, fields.height].forEach((select, axis) => {
    fill(
      select,
      numbers(...sizeRange).map((side) => option(side)),
    ).value = size[axis];
    select.disabled = select.length === 1;
  });
  for (const side of SIDES)
    fill(
      fields[`${side}_network`],
      networks.map((name) => option(name)),
    );
  fields.komi.value = komi ?? 0;
  fill(
    fields.rules,
    ruleSets.map((name) => option(name)),
  );
  byId("rules-field").hidden = !ruleSets.length;
}

function showWhatApplies() {
  const { komi, allowsSwap } = chosenGame();
  byId("komi-field").hidden = komi == null;
  byId("swap-field").hidden = !allowsSwap;
  for (const side of SIDES) {
    fields[`${side}_level`].disabled = fields[`${side}_network`].disabled =
      fields[side].value !== "engine";
  }
  fields.seconds.disabled = SIDES.every((side) => fields[side].value !== "engine");
}

form.addEventListener("change", ({ target }) => {
  const [width, height] = chosenGame().size;
  if (target.name === "game") offerChoicesOf(chosenGame());
  if (target.name === "width" && width === height) fields.height.value = target.value;
  showWhatApplies();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const {
    width = fields.width.value,
    height = fields.height.value,
    ...choices
  } = Object.fromEntries(new FormData(form));
  waitFor({ ...choices, size: `${width}x${height}`, swap: fields.swap.checked });
  send("load", { setup: asked });
});
byId("cancel-setup").addEventListener("click", () => dialog.close());
