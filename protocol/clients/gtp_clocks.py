"""A clock in GTP's words, as exactly as a program's commands allow."""

from collections.abc import Collection

from ...engine.play.clock import Clock

EXACT, KGS = "kata-time_settings", "kgs-time_settings"


def time_settings(clock: Clock, commands: Collection[str]) -> str:
    """What it leaves out, such as an increment, the program gains from each `time_left`."""
    main, period = (_seconds(time, commands) for time in (clock.main, clock.period))
    if clock.refill_moves:
        plain, named = f"0 {main} {clock.refill_moves}", ""
    elif clock.period_moves:
        plain = f"{main} {period} {clock.period_moves}"
        named = f"byoyomi {main} {period} {clock.periods}" * (clock.period_moves == 1)
    else:
        plain, named = f"{main} 0 0", f"fischer {main} {clock.increment:g}"
    if EXACT in commands:
        return f"{EXACT} {named or f'canadian {plain}'}"
    return f"{KGS} {named}" if _counts_periods(clock, commands) else f"time_settings {plain}"


def time_left(clock: Clock, commands: Collection[str]) -> str:
    count = clock.overtime_count if _counts_periods(clock, commands) else clock.moves_left
    left = clock.seconds_left
    return f"{f'{left:.3f}' if EXACT in commands else int(left)} {count or clock.moves_to_go}"


def _counts_periods(clock: Clock, commands: Collection[str]) -> bool:
    return clock.period_moves == 1 and (EXACT in commands or KGS in commands)


def _seconds(time: float, commands: Collection[str]) -> str:
    """GTP's own are whole, and 0 means that there are none."""
    return f"{time:.10g}" if EXACT in commands else str(max(int(time), 1) if time else 0)
