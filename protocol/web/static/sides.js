// What the game on the board calls its two players, and the colour that goes with each name.

const TINTS = { red: "#c9372c", blue: "#2563c4", green: "#22804a", yellow: "#b8860b" };
const [DARK, LIGHT] = ["#1d1f23", "#fff"];

export let sides = ["Black", "White"];

/** "black", "white", or the colour that the name is. Any other name keeps the usual one. */
export function toneOf(colour, names = sides) {
  const name = names[colour].toLowerCase();
  if (["black", "white"].includes(name)) return name;
  return TINTS[name] ?? (CSS.supports("color", name) ? name : ["black", "white"][colour]);
}

export function setSides(names) {
  sides = names;
  for (const colour of [0, 1]) {
    const tone = toneOf(colour);
    document.body.style.setProperty(`--side-${colour}`, { black: DARK, white: LIGHT }[tone] ?? tone);
    document.body.style.setProperty(`--on-side-${colour}`, tone === "white" ? DARK : LIGHT);
  }
}
