// Games that come and go as text: a saved file, a paste, a link, and this page's own address.

import { byId, focusOf, html } from "./dom.js";
import { recall, remember, send } from "./link.js";
import { showToast } from "./toast.js";

let links = {};

export function download({ name, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The address ends like the link, so that it can be bookmarked. */
export function showLink(view) {
  const { link, variationLink } = (links = view);
  byId("copy-link").hidden = !link;
  byId("copy-variation").hidden = !link || view.mode === "play";
  byId("copy-variation").disabled = !variationLink;
  const hash = link && view.mode === "analyse" ? new URL(link).hash : "";
  remember("hash", hash);
  if (hash !== location.hash) history.replaceState(null, "", hash || location.pathname);
}

/** Unless it is the one that this tab wrote itself, whose game is restored with all its notes. */
export function openAddress() {
  if (location.hash && location.hash !== recall("hash", "")) send("paste", { text: location.hash });
}

async function copy(link, subject) {
  try {
    await navigator.clipboard.writeText(link);
    showToast(`A HexWorld link to ${subject} is copied`);
  } catch {
    prompt("The HexWorld link:", link); // a page without HTTPS has no clipboard on a phone
  }
}

byId("download").addEventListener("click", () => send("download"));
byId("copy-link").addEventListener("click", () => copy(links.link, "the game"));
byId("copy-variation").addEventListener("click", () => copy(links.variationLink, "this variation"));
byId("typed-move").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = event.target.elements.move.value.trim();
  if (!text || send("type", { text })) event.target.reset();
});
addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text").trim();
  if (text && !focusOf(event).closest("dialog, input, textarea")) send("paste", { text });
});
addEventListener("hashchange", openAddress);
