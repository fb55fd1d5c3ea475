// The players' pieces: stones, or a cross and a ring on a board of squares.

import { svg } from "./dom.js";
import { figurine } from "./figurines.js";
import { sides, toneOf } from "./sides.js";

export const at = ([x, y]) => `translate(${x} ${y})`;

export function piece(style, colour, radius, names = sides) {
  const tone = toneOf(colour, names);
  const isTinted = !["black", "white"].includes(tone);
  const group = svg("g", { class: `piece ${isTinted ? "tinted" : tone}` }, parts(style, colour, radius, isTinted));
  if (isTinted) group.style.setProperty("--tint", tone);
  return group;
}

function parts(style, colour, radius, isTinted) {
  if (style !== "squares") {
    return [
      svg("circle", { r: radius, cx: 2, cy: 4, class: "shadow" }),
      svg("circle", { r: radius, class: "stone" }),
      isTinted && svg("circle", { r: radius, class: "gloss" }),
      style === "rack" && svg("circle", { r: radius * 0.68, class: "groove" }),
    ];
  }
  const arm = radius * 0.62;
  const shape = (part) =>
    colour
      ? svg("circle", { r: radius * 0.7, class: part })
      : svg("path", {
          d: `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}`,
          class: part,
        });
  return [shape("outline"), shape("sign")];
}

/** A piece to stand beside text. */
export function chip(style, colour, names = sides) {
  const drawing =
    style === "chess"
      ? svg("g", { transform: "scale(1.2)" }, figurine(style, "Pp"[colour]))
      : piece(style === "squares" ? style : "", colour, 44, names);
  return svg(
    "svg",
    { viewBox: "-50 -50 100 100", class: "chip", role: "img", "aria-label": names[colour] },
    drawing,
  );
}

export function arrow([x, y], [toX, toY], width, hasHead = true) {
  const length = Math.hypot(toX - x, toY - y);
  const [shaft, head] = [width / 2, hasHead ? 6 + 1.1 * width : width / 2];
  const neck = length - 1.5 * head;
  const half = [[0, shaft], [neck, shaft], [neck, head], [length, hasHead ? 0 : shaft]];
  return svg("polygon", {
    class: "arrow",
    points: [...half, ...half.toReversed().map(([along, across]) => [along, -across])].join(" "),
    transform: `${at([x, y])} rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`,
  });
}
