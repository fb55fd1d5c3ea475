// The files that the server offers or this tab has uploaded, and the games of the chosen one.

import { showCurves } from "./curves.js";
import { byId, changeDetector, fill, html, option, reveal } from "./dom.js";
import { counted } from "./format.js";
import { recall, remember, request, send } from "./link.js";
import { hideToast, showToast } from "./toast.js";

const [select, list] = [byId("files"), byId("games")];
let menu = { files: [] };
let uploads = recall("uploads", []);
let chosen = recall("file", null);
let listed = null; // the file whose games or curves have been asked for
let listedVersion;
let isComplete = true;
let reading = null;
let games = [];
let origin = null;
let onChange;

const offered = () => [...menu.files, ...uploads.map((name) => ({ name, kind: "games" }))];
/** A run drops its old games. The file whose game is on the board stays in the list. */
const isGone = () => chosen === origin?.file && !offered().some(({ name }) => name === chosen);
const allFiles = () => [...offered(), ...(isGone() ? [{ name: chosen, kind: "games" }] : [])];
const fileOf = (name) => allFiles().find((file) => file.name === name);
const kindOf = (name) => fileOf(name)?.kind;
const namesChanged = changeDetector();

export const isShowingRun = () => kindOf(chosen) === "run";

export function watchBrowsing(callback) {
  onChange = callback;
}

export function offerFiles(newMenu = menu) {
  menu = newMenu;
  if (!namesChanged(allFiles().map(({ name }) => name))) return;
  const groups = new Map();
  for (const { name, kind } of allFiles()) {
    const cut = kind === "run" ? name.length : name.lastIndexOf("/");
    const folder = uploads.includes(name) ? "Uploaded" : cut < 0 ? "Files" : name.slice(0, cut);
    const label =
      kind === "run" ? "Training curves" : name.slice(cut + 1).replace("*.sgf", "All SGF files");
    groups.set(folder, groups.get(folder) ?? html("optgroup", { label: folder }));
    groups.get(folder).append(option(name, label));
  }
  fill(select, groups.size ? [...groups.values()] : option("", "No files yet"));
  select.disabled = !groups.size;
  if (kindOf(chosen)) select.value = chosen;
  if (isShowingRun() && listed === chosen) listFilesOf(chosen);
}

export function showBrowsePanel(view) {
  origin = view.origin;
  offerFiles();
  if (isGone()) {
    [select.value, listed, listedVersion, games, isComplete] = [chosen, chosen, null, [], true];
    fill(list);
    return note("This file has been deleted. Its game stays on the board, and can be saved.");
  }
  const wanted = kindOf(chosen) ? chosen : allFiles()[0]?.name;
  if (wanted && wanted !== listed) choose(wanted);
  else if (wanted && !reading && fileOf(wanted).version !== listedVersion) read(0);
  if (!wanted) note(`SGF or any other record file, up to ${menu.uploadMegabytes} MB.`);
  markOpenGame();
}

export function openNeighbour(by) {
  const number = origin?.file === chosen ? origin.number + by : 0;
  if (number >= 1 && number <= games.length) send("open", { file: chosen, number });
}

function note(text) {
  byId("file-note").textContent = text;
}

async function choose(name) {
  remember("file", (select.value = listed = chosen = name));
  games = [];
  fill(list);
  note("Reading…");
  await read(0);
  const first = games.findIndex((game) => !game.error) + 1;
  if (name === chosen && first && origin?.file !== name) send("open", { file: name, number: first });
}

/** A run's curves, or a file's games from this one on: a large file comes a part at a time. */
async function read(start) {
  const [name, isRun, ticket] = [chosen, isShowingRun(), (reading = {})];
  if (!start) listedVersion = fileOf(name).version;
  try {
    const answer = await request(isRun ? "run" : "games", { file: name, start });
    if (reading !== ticket) return;
    isComplete = isRun || answer.isComplete;
    if (isRun) {
      showCurves(name, answer);
      listFilesOf(name);
    } else {
      const { scrollTop } = list;
      games = [...games.slice(0, start), ...answer.games];
      fill(list, [...list.children].slice(0, start), games.slice(start).map(itemsFrom(start)));
      list.scrollTop = scrollTop;
      note(tally());
    }
  } catch (error) {
    if (reading !== ticket) return;
    isComplete = true;
    note(error.message);
    if (origin?.file !== name) showToast(error.message);
  }
  reading = null;
  onChange();
}

function readMore() {
  if (!isComplete && !reading) read(games.length);
}

function listFilesOf(run) {
  const files = menu.files.filter(
    ({ name, kind }) => kind === "games" && name.startsWith(`${run}/`),
  );
  const item = ({ name }) =>
    html(
      "li",
      {},
      html("button", { click: () => choose(name) }, html("span", {}, name.slice(run.length + 1))),
    );
  note("This run's games. To play against its checkpoints, choose New game.");
  fill(list, files.map(item));
}

function tally() {
  if (games.length === 1 && isComplete) return "1 game";
  const sides = games.find((game) => game.sides)?.sides ?? ["Black", "White"];
  const wins = (side) => games.filter((game) => game.sides?.[game.winner] === side).length;
  const draws = games.filter((game) => game.result && game.winner == null).length;
  return `${isComplete ? "" : "The first "}${counted(games.length, "game")}: ${sides[0]} won ${wins(sides[0])}, ${sides[1]} ${wins(sides[1])}${draws ? `, ${draws} drawn` : ""}`;
}

function itemsFrom(start) {
  return ({ black, white, sides, size, turns, result, winner, error }, index) => {
    const number = start + index + 1;
    if (error) return html("li", { class: "note error" }, error);
    const names = black || white ? `${black || sides[0]} – ${white || sides[1]}` : null;
    return html(
      "li",
      {},
      html(
        "button",
        { click: () => send("open", { file: chosen, number }), title: result },
        html("small", {}, String(number)),
        html("span", {}, names ?? size.replace("x", "×")),
        html("small", {}, counted(turns, "move")),
        html("b", {}, !result ? "" : winner == null ? "½" : `${sides[winner][0]}+`),
      ),
    );
  };
}

function markOpenGame() {
  const index = origin?.file === chosen && !isShowingRun() ? origin.number - 1 : -1;
  if (index >= Math.max(games.length - 1, 0)) readMore();
  const [before, item] = [list.querySelector("[aria-current]"), list.children[index]];
  if (before === item) return;
  before?.removeAttribute("aria-current");
  item?.setAttribute("aria-current", "true");
  if (item) reveal(list, item);
}

async function upload(file) {
  try {
    if (file.size > menu.uploadMegabytes * 2 ** 20) {
      throw new Error(
        `${file.name} is larger than ${menu.uploadMegabytes} MB; name it on the command line`,
      );
    }
    const answer = await request("upload", { name: file.name }, { method: "POST", body: file });
    remember("uploads", (uploads = [...uploads, answer.file]));
    hideToast();
    offerFiles();
    await choose(answer.file);
  } catch (error) {
    showToast(error.message);
  }
}

select.addEventListener("change", () => choose(select.value));
list.addEventListener("scroll", () => {
  if (list.scrollTop + 3 * list.clientHeight > list.scrollHeight) readMore();
});
byId("choose-file").addEventListener("click", () => byId("upload").click());
byId("upload").addEventListener("change", async ({ target }) => {
  if (target.files.length) await upload(target.files[0]);
  target.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) upload(event.dataTransfer.files[0]);
});
