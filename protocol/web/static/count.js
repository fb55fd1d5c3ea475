// The count of a finished game of territory, part by part.

import { byId, fill, html } from "./dom.js";
import { sides } from "./sides.js";

const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, String(cell || ""))));

export function showCount({ count, rulesTitle, play }) {
  byId("count").hidden = !count;
  if (!count) return;
  byId("count-note").hidden = !play;
  fill(
    byId("count").querySelector("table"),
    html("thead", {}, row("th", [`${rulesTitle} rules`, ...sides])),
    html("tbody", {}, count.rows.map((cells) => row("td", cells))),
    html("tfoot", {}, row("td", ["Total", ...count.totals.map(String)])),
  );
}
