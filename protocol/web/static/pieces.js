// The players' pieces: stones, or a cross and a ring on a board of squares.

import { COLOURS, svg } from "./dom.js";

export const at = ([x, y]) => `translate(${x} ${y})`;

export function piece(style, colour, radius) {
  const kind = `piece ${COLOURS[colour].toLowerCase()}`;
  if (style !== "squares") {
    return svg("g", { class: kind }, [
      svg("circle", { r: radius, cx: 2, cy: 4, class: "shadow" }),
      svg("circle", { r: radius, class: "stone" }),
      style === "rack" && svg("circle", { r: radius * 0.68, class: "groove" }),
    ]);
  }
  const arm = radius * 0.62;
  const shape = (part) =>
    colour
      ? svg("circle", { r: radius * 0.7, class: part })
      : svg("path", {
          d: `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}`,
          class: part,
        });
  return svg("g", { class: kind }, shape("outline"), shape("sign"));
}

/** A piece to stand beside text. */
export function chip(style, colour) {
  const drawing = piece(style === "squares" ? style : "", colour, 44);
  return svg(
    "svg",
    { viewBox: "-50 -50 100 100", class: "chip", role: "img", "aria-label": COLOURS[colour] },
    drawing,
  );
}
