// The connection to the server, and what this tab remembers across a reload.

import { showToast } from "./toast.js";

export const NO_ANSWER = "the server is not answering";
const [FIRST_RETRY_MILLISECONDS, LATER_RETRY_MILLISECONDS] = [150, 1500];

export function recall(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** False if storage is full or turned off. Then all works but the reload. */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error(NO_ANSWER);
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

let socket;
let patience = FIRST_RETRY_MILLISECONDS;
let serial = 0;
let saved = recall("saved", []);
let unconfirmed = recall("unconfirmed", {}); // requests that are sent again until they have arrived

export const isLinked = () => socket.readyState === WebSocket.OPEN;

export function connect(onMessage, onLinkChange) {
  socket = new WebSocket(new URL("api/tab", location.href.replace(/^http/, "ws")).href);
  socket.onopen = () => {
    // In one request, so that no view comes back without them.
    send("restore", { saved: [...saved, ...Object.values(unconfirmed)] });
    for (const each of Object.values(unconfirmed)) each.serial = serial;
    onLinkChange(true);
  };
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    patience = FIRST_RETRY_MILLISECONDS;
    if (message.saved) confirmUpTo(message);
    onMessage(message);
    if (message.saved) document.body.toggleAttribute("data-waiting", message.serial !== serial);
  };
  socket.onclose = () => {
    onLinkChange(false);
    setTimeout(connect, patience, onMessage, onLinkChange);
    patience = Math.min(2 * patience, LATER_RETRY_MILLISECONDS);
  };
}

function confirmUpTo(view) {
  saved = view.saved;
  // The games matter more than the way back through their edits.
  if (!remember("saved", saved) && remember("history", null)) remember("saved", saved);
  const waiting = Object.entries(unconfirmed).filter(([, each]) => each.serial > view.serial);
  remember("unconfirmed", (unconfirmed = Object.fromEntries(waiting)));
}

/** False if the server is down. */
export function send(command, details = {}) {
  if (!isLinked()) {
    showToast(NO_ANSWER);
    return false;
  }
  socket.send(JSON.stringify({ do: command, ...details, serial: ++serial }));
  document.body.toggleAttribute("data-waiting", true);
  return true;
}

/** For what a person could not do again with a click. It replaces any on the same subject. */
export function sendSurely(subject, command, details) {
  if (isLinked()) send(command, details);
  unconfirmed[subject] = { do: command, ...details, serial };
  remember("unconfirmed", unconfirmed);
}

export const unconfirmedOn = (subject) => unconfirmed[subject];

// A page that is kept for the Back button must not keep its search running.
addEventListener("pagehide", () => socket?.close());
