// Numbers as text.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });

export const count = (number) => number.toLocaleString("en");

export const brief = (number) =>
  number < 1000 ? String(number) : compact.format(number).replace("K", "k");

export const percent = (share, digits = 1) =>
  share == null ? "–" : `${(100 * share).toFixed(digits)}%`;

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const sentence = (text) =>
  text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

export const signed = (points) =>
  points == null ? "–" : `${points < 0 ? "−" : points > 0 ? "+" : ""}${Math.abs(points).toFixed(1)}`;

/** The first player's lead, as in B+3.5. */
export const leadOf = (points, sides, digits = 1) =>
  `${sides[Number(points < 0)][0]}+${Math.abs(points).toFixed(digits)}`;
