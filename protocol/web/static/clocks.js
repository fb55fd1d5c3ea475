// The players' clocks. They count down here, and the server says whether a flag has fallen.

import { html } from "./dom.js";
import { isLinked, recall, remember, send } from "./link.js";

const TICK_MILLISECONDS = 100;
const LOW_SECONDS = 10;
const faces = [0, 1].map(() => html("time", { class: "clock" }));
let shown = null;
let since;
let hasAsked;
let isStopped = false;

export const clockFace = (colour) => faces[colour];

/** An engine's clock waits while it compiles. */
export function showClocks(view, isPreparing) {
  const waits = isPreparing && !view.play?.awaitsPerson;
  if (view !== shown || waits || isStopped) [since, hasAsked] = [performance.now(), false];
  // The server knows of no time that passed before a reload.
  const before = !shown && recall("clock", null);
  if (before && before.turn === turnOf(view) && before.spent > view.play?.spent + 1)
    send("time", { spent: before.spent });
  [shown, isStopped] = [view, waits];
  tick();
}

const turnOf = (view) => [view.key, view.turns.length].join();

function tick() {
  const play = shown?.play;
  if (!play?.clocks) return;
  const runs = play.isTimed && !isStopped && isLinked();
  const passed = runs ? (performance.now() - since) / 1000 : 0;
  if (runs) remember("clock", { turn: turnOf(shown), spent: play.spent + passed });
  play.clocks.forEach((clock, colour) => {
    const isRunning = runs && colour === play.toPlay;
    let { seconds, sparePeriods, isOvertime } = clock;
    seconds -= isRunning ? passed : 0;
    for (; seconds < 0 && sparePeriods; sparePeriods--) [seconds, isOvertime] = [seconds + clock.period, true];
    if (seconds < 0 && isRunning && play.awaitsPerson && !hasAsked)
      hasAsked = send("time", { spent: play.spent + passed });
    const whole = Math.ceil(Math.max(seconds, 0));
    const text = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
    faces[colour].textContent = text;
    faces[colour].dataset.periods = clock.period ? `${isOvertime ? "" : "+"}${sparePeriods + isOvertime}×${clock.period}s` : "";
    faces[colour].classList.toggle("low", seconds < LOW_SECONDS && (isOvertime || !sparePeriods));
  });
}

setInterval(tick, TICK_MILLISECONDS);
