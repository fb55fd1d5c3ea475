"""A match's figures as text."""

from typing import Any


def report(figures: dict[str, Any]) -> str:
    ranked = sorted(figures["players"], key=lambda player: -player["elo"])
    parts = [list(map(_pairing, figures["pairings"])), _standings(ranked)]
    if len(ranked) > 2:
        parts.append(_crosstable([player["name"] for player in ranked], figures["crosstable"]))
    if test := figures.get("sprt"):
        verdict = f"{test['accepted']} accepted" if test["accepted"] else "no verdict yet"
        parts.append([f"SPRT: LLR {test['llr']:.2f} of ±{test['llr_bound']:.2f}, {verdict}"])
    parts.append([f"Intervals are 95%. The games are in {figures['folder']}."])
    return "\n\n".join(map("\n".join, parts))


def _pairing(pairing: dict[str, Any]) -> str:
    low, high = pairing["score_interval"]
    bounds = " to ".join(
        f"{elo:+.0f}" if elo is not None else f"{sign}inf"
        for elo, sign in zip(pairing["elo_interval"], "-+", strict=True)
    )
    return (
        f"{pairing['player']} against {pairing['opponent']}: {pairing['wins']} won,"
        f" {pairing['losses']} lost, {pairing['draws']} drawn, {pairing['score']:.1%}"
        f" ({low:.1%} to {high:.1%}), Elo {pairing['elo']:+.0f} ({bounds})"
    )


def _standings(ranked: list[dict[str, Any]]) -> list[str]:
    width = max(len("player"), *(len(player["name"]) for player in ranked))
    return [
        f"{'player':{width}}  rating  margin  points  games  forfeits  on time  s/move",
        *(
            f"{player['name']:{width}}  {player['elo']:+6.0f}  {player['elo_margin']:6.0f}"
            f"  {player['points']:6g}  {player['games']:5}  {player['forfeits']:8}"
            f"  {player['time_losses']:7}  {player['seconds_per_move']:6.3f}"
            for player in ranked
        ),
    ]


def _crosstable(names: list[str], table: dict[str, dict[str, dict[str, float]]]) -> list[str]:
    """Each row has that player's points, and the games played, against each column's."""
    rows = [["", *(str(place + 1) for place in range(len(names)))]]
    for place, name in enumerate(names, 1):
        met = map(table[name].get, names)
        rows.append(
            [f"{place} {name}", *(f"{m['points']:g}/{m['games']}" if m else "." for m in met)]
        )
    first, others = max(len(row[0]) for row in rows), max(len(c) for row in rows for c in row[1:])
    return ["  ".join([row[0].ljust(first), *(c.rjust(others) for c in row[1:])]) for row in rows]
