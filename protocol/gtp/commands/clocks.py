"""Time controls. With one set, the engine keeps its own clocks, and `time_left` corrects them."""

import math

from ....engine.errors import InputError
from ....engine.play.clock import Clock
from .table import Context, command, parse_colour, parse_count, parse_number

SYSTEMS = {
    "none": "",
    "absolute": "MAIN",
    "canadian": "MAIN PERIOD MOVES",
    "byoyomi": "MAIN PERIOD COUNT",
    "fischer": "MAIN INCREMENT",
    "fischer-capped": "MAIN INCREMENT MOST_MAIN LONGEST_MOVE",
}


@command("kata-list_time_settings")
def list_time_settings(context: Context) -> str:
    """The systems that `kata-time_settings` takes."""
    return " ".join(SYSTEMS)


@command("time_settings MAIN PERIOD MOVES")
def time_settings(context: Context, main: str, period: str, moves: str) -> None:
    """Canadian overtime, in seconds. PERIOD 0 is sudden death; `0 1 0` is no limit."""
    named_time_settings(context, "canadian", main, period, moves)


@command("kata-time_settings SYSTEM NUMBERS...")
@command("kgs-time_settings SYSTEM NUMBERS...")
def named_time_settings(context: Context, system: str, *words: str) -> None:
    """`none`, `absolute MAIN`, `canadian MAIN PERIOD MOVES`, `byoyomi MAIN PERIOD COUNT`,
    `fischer MAIN INCREMENT` or `fischer-capped MAIN INCREMENT MOST_MAIN LONGEST_MOVE`, where -1
    is no limit."""
    system = system.lower().replace("byo-yomi", "byoyomi")
    if system not in SYSTEMS:
        raise InputError(f"unknown time system {system!r}; choose from {', '.join(SYSTEMS)}")
    if len(words) != len(SYSTEMS[system].split()):
        raise InputError(f"wrong number of arguments; usage: {system} {SYSTEMS[system]}")
    seconds = [parse_number("a time", word) for word in words[:2]]
    clock = None
    if system.startswith(("absolute", "fischer")):
        limits = [parse_number("a limit", word, low=-1e9) for word in words[2:]]
        most, longest = [math.inf if limit < 0 else limit for limit in limits] or [math.inf] * 2
        clock = Clock(seconds[0], sum(seconds[1:]), most_main=most, longest_move=longest)
    if system in ("canadian", "byoyomi"):
        (main, period), count = seconds, parse_count("the count", words[2])
        if not period or (system == "byoyomi" and not count):
            clock = Clock(main)
        elif count:
            moves, periods = (count, 1) if system == "canadian" else (1, count)
            clock = Clock(main, period=period, period_moves=moves, periods=periods)
    context.engine.session.timekeeper.start(clock)
    context.prepare()


@command("time_left [COLOUR [SECONDS [COUNT]]]")
def time_left(
    context: Context, colour: str | None = None, seconds: str | None = None, count: str = "0"
) -> str:
    """Show both clocks or one, or set one. COUNT is 0 in main time, else moves or periods left."""
    engine, timekeeper = context.engine, context.engine.session.timekeeper
    clocks = [timekeeper.clocks.get(side) or Clock(engine.game_time) for side in (0, 1)]
    if colour is None:
        sides = zip(engine.session.game.colour_names, clocks, strict=True)
        return ", ".join(f"{name.capitalize()}: {clock.seconds_left:.0f}" for name, clock in sides)
    side = parse_colour(context, colour)
    if seconds is None:
        return f"{clocks[side].seconds_left:.0f}"
    left = max(parse_number("the time", seconds, low=-1e9), 0)  # some servers count below 0
    corrected = clocks[side].corrected(left, parse_count("the count", count))
    timekeeper.set_clocks(timekeeper.clocks | {side: corrected})
    context.prepare()
    return ""
