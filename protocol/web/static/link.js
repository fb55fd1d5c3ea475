// The connection to the server, and what this tab remembers across a reload.

const RETRY_MILLISECONDS = 1500;

export function recall(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // With storage turned off, all works but the reload.
  }
}

export async function request(path, query = {}, options = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error("the server is not answering");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

let socket;
let saved = recall("saved", []);

export function connect(onMessage, onLinkChange) {
  socket = new WebSocket(new URL("api/tab", location.href.replace(/^http/, "ws")).href);
  socket.onopen = () => {
    send("restore", { saved });
    onLinkChange(true);
  };
  socket.onmessage = (event) => {
    const message = JSON.parse(event.data);
    if (message.saved) remember("saved", (saved = message.saved));
    onMessage(message);
  };
  socket.onclose = () => {
    onLinkChange(false);
    setTimeout(connect, RETRY_MILLISECONDS, onMessage, onLinkChange);
  };
}

export function send(command, details = {}) {
  if (socket.readyState === WebSocket.OPEN)
    socket.send(JSON.stringify({ do: command, ...details }));
}

// A page that is kept for the Back button must not keep its search running.
addEventListener("pagehide", () => socket?.close());
