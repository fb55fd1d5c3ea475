// The games that were played, pasted or edited in this browser. They outlive their tabs.

import { byId, fill, html } from "./dom.js";
import { counted } from "./format.js";
import { recall, send } from "./link.js";

const PREFIX = "game:";
const MOST_GAMES = 200;
const MOST_LETTERS = 2_000_000; // a browser gives a site about 5 MB
const dialog = byId("recent");
const when = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
const versionOf = ({ sgf, isEdited, moves }) => JSON.stringify([sgf, isEdited, moves]);
const seen = new Map(recall("saved", []).map((game) => [game.key, versionOf(game)]));
const unstored = new Map(); // those for which the browser has no room
let openKey;

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

function storedGames() {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
    return names.map((name) => stored(name.slice(PREFIX.length))).filter((entry) => entry?.game);
  } catch {
    return [];
  }
}

function store(entry) {
  try {
    if (JSON.stringify(entry).length > MOST_LETTERS) throw new RangeError();
    localStorage.setItem(PREFIX + entry.game.key, JSON.stringify(entry));
    unstored.delete(entry.game.key);
  } catch {
    unstored.set(entry.game.key, entry);
  }
}

/** The oldest go first, and those with unsaved edits last. */
function makeRoom() {
  const entries = storedGames().sort(
    (a, b) => seen.has(b.game.key) - seen.has(a.game.key) || b.game.isEdited - a.game.isEdited || b.time - a.time,
  );
  let letters = 0;
  entries.forEach((entry, index) => {
    letters += JSON.stringify(entry).length;
    if (index >= MOST_GAMES || (index && letters > MOST_LETTERS)) {
      localStorage.removeItem(PREFIX + entry.game.key);
      if (seen.has(entry.game.key)) unstored.set(entry.game.key, entry);
    }
  });
}

export function keepGames({ saved, summaries, key }) {
  openKey = key;
  for (const game of saved.filter((command) => summaries[command.key])) {
    const [version, earlier] = [versionOf(game), seen.get(game.key)];
    if (version === earlier) continue;
    seen.set(game.key, version);
    const entry = stored(game.key);
    if (entry && versionOf(entry.game) === version) continue;
    // Another tab has taken the same game another way.
    if (entry && versionOf(entry.game) !== earlier)
      store({ ...entry, game: { ...entry.game, key: `${game.key}-${entry.time}` } });
    store({ game, summary: summaries[game.key], time: Date.now() });
    if (!entry) makeRoom();
  }
}

function item({ game, summary, time }) {
  const { title, players, turns, hasNotes, result } = summary;
  const open = () => {
    const command = game.do === "resume" ? "resume" : "study again";
    if (send(command, { ...game, do: command, playsOn: true })) dialog.close();
  };
  const facts = [counted(turns, "move"), result, hasNotes && "with notes"].filter(Boolean);
  return html(
    "li",
    { "aria-current": game.key === openKey && "true" },
    html(
      "button",
      { click: open },
      html("b", {}, title),
      html("small", {}, when.format(time)),
      html("span", {}, `${players.join(" – ")}: ${facts.join(", ")}`),
    ),
  );
}

function list() {
  const entries = [...storedGames().filter(({ game }) => !unstored.has(game.key)), ...unstored.values()];
  fill(byId("recent-games"), entries.sort((a, b) => b.time - a.time).map(item));
  byId("forget-recent").disabled = !entries.length;
}

byId("open-recent").addEventListener("click", () => {
  list();
  dialog.showModal();
});
byId("close-recent").addEventListener("click", () => dialog.close());
byId("forget-recent").addEventListener("click", () => {
  if (!confirm("Remove all these games from this browser? That cannot be undone.")) return;
  for (const { game } of storedGames()) localStorage.removeItem(PREFIX + game.key);
  unstored.clear();
  list();
});
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
