// The files that the server offers or this tab has uploaded, and the games of the chosen one.

import { showCurves } from "./curves.js";
import { byId, fill, html, option, reveal } from "./dom.js";
import { counted } from "./format.js";
import { recall, remember, request, send } from "./link.js";
import { hideError, showError } from "./toast.js";

const PAGE = 200;
const [select, list] = [byId("files"), byId("games")];
let menu = { files: [] };
let uploads = recall("uploads", []);
let chosen = recall("file", null);
let listed = null; // the file whose games or curves have been asked for
let games = [];
let origin = null;
let isPointing = false;
let onChange;

const allFiles = () => [...menu.files, ...uploads.map((name) => ({ name, kind: "games" }))];
const kindOf = (name) => allFiles().find((file) => file.name === name)?.kind;

export const isShowingRun = () => kindOf(chosen) === "run";

export function watchBrowsing(callback) {
  onChange = callback;
}

export function offerFiles(newMenu = menu) {
  menu = newMenu;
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
}

export function showBrowsePanel(view) {
  origin = view.origin;
  const wanted = kindOf(chosen) ? chosen : allFiles()[0]?.name;
  if (wanted && wanted !== listed) choose(wanted);
  if (!wanted) note(`SGF, .games, .npy, .psq or MoHex's format, up to ${menu.uploadMegabytes} MB.`);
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
  try {
    const isRun = isShowingRun();
    const answer = await request(isRun ? "run" : "games", { file: name });
    if (name !== chosen) return;
    if (isRun) {
      showCurves(name, answer);
      listFilesOf(name);
    } else {
      games = answer;
      note(tally());
      listMore();
      if (origin?.file !== name) send("open", { file: name, number: 1 });
    }
  } catch (error) {
    if (name === chosen) note(error.message);
    showError(error.message);
  }
  onChange();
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
  if (games.length === 1) return "1 game";
  const wins = (colour) => games.filter((game) => game.winner === colour).length;
  const draws = games.filter((game) => game.result && game.winner == null).length;
  return `${counted(games.length, "game")}: Black won ${wins(0)}, White ${wins(1)}${draws ? `, ${draws} drawn` : ""}`;
}

function listMore() {
  const start = list.children.length;
  const item = ({ black, white, size, turns, result, winner }, index) =>
    html(
      "li",
      {},
      html(
        "button",
        { click: () => send("open", { file: chosen, number: start + index + 1 }), title: result },
        html("small", {}, String(start + index + 1)),
        html(
          "span",
          {},
          black || white ? `${black || "Black"} – ${white || "White"}` : size.replace("x", "×"),
        ),
        html("small", {}, counted(turns, "move")),
        html("b", {}, !result ? "" : (["B+", "W+"][winner] ?? "½")),
      ),
    );
  list.append(...games.slice(start, start + PAGE).map(item));
}

function markOpenGame() {
  const index = origin?.file === chosen ? origin.number - 1 : -1;
  while (list.children.length <= Math.min(index, games.length - 1)) listMore();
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
    hideError();
    offerFiles();
    await choose(answer.file);
  } catch (error) {
    showError(error.message);
  }
}

// After a choice with the mouse, the arrow keys are wanted for the games and not for the files.
select.addEventListener("pointerdown", () => (isPointing = true));
select.addEventListener("keydown", () => (isPointing = false));
select.addEventListener("change", () => {
  if (isPointing) select.blur();
  choose(select.value);
});
list.addEventListener("scroll", () => {
  if (list.scrollTop + 3 * list.clientHeight > list.scrollHeight) listMore();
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
