"""A game of territory in words: the rules in force, and the parts of a count."""

from typing import Any

import numpy as np

from ...engine.games.territory import DEFAULT_RULES, RuleSet, territory_of
from ...engine.play.verdict import Verdict
from ...engine.position import Position
from ...engine.scoring.territory import area_komi

TITLES = {DEFAULT_RULES: "Area", "aga": "AGA", "chinese-kgs": "Chinese (KGS)"}
TITLES |= {"new-zealand": "New Zealand"}
PLAY = (
    "Players take turns to put a stone on an empty point, or pass. Stones with no empty point"
    " beside their chain are captured. Two passes end the game."
)
# By the words of `kata-get-rules`.
SENTENCES: dict[tuple[str, object], str] = {
    ("ko", "POSITIONAL"): "No earlier board may come again.",
    ("ko", "SITUATIONAL"): "No earlier board may come again with the same side to move.",
    ("ko", "SIMPLE"): "A ko may not be taken back at once.",
    ("suicide", True): "A chain of two or more stones may take its own last liberty.",
    ("scoring", "AREA"): "Each side counts its stones and the points that they surround.",
    ("scoring", "TERRITORY"): "Each side counts the points that it surrounds, and its prisoners.",
    ("tax", "SEKI"): "Eyes in a seki do not count.",
    ("tax", "ALL"): "Eyes in a seki do not count, nor do two points of every other group.",
    ("whiteHandicapBonus", "N"): "White gets a point for each handicap stone.",
    ("whiteHandicapBonus", "N-1"): "White gets a point for each handicap stone but the first.",
    ("hasButton", True): "The first to pass gets half a point.",
}


def rules_of(position: Position) -> RuleSet:
    return position.rules or territory_of(position.game).default_rules


def title_of_rules(name: str) -> str:
    return TITLES.get(name, name.title() if name.islower() else "Custom")


def rules_in_words(position: Position) -> str:
    rules = rules_of(position)
    words = rules.terms.words
    found = [text for (key, value), text in SENTENCES.items() if words.get(key) == value]
    dead = "Dead stones are taken off." if rules.friendly_pass else "All stones count as alive."
    komi = f"White adds a komi of {position.komi:g}."
    return " ".join([f"{title_of_rules(rules.name)} rules.", PLAY, *found, dead, komi])


def prisoners(position: Position) -> list[int]:
    """That Black has taken, and White."""
    tally = territory_of(position.game).tally(position.state)
    return [tally.white_captured, tally.black_captured]


def count_view(position: Position, verdict: Verdict) -> dict[str, Any] | None:
    """Rows of a name, Black's points and White's. The totals differ by the verdict's margin."""
    stones, owners = position.game.stones(position.state), verdict.owners
    if stones is None or owners is None or verdict.margin is None:
        return None
    living, rules = stones.copy(), rules_of(position)
    for cell in verdict.dead:
        living[cell] = 0

    def of_each(signs: np.ndarray) -> list[int]:
        return [int(np.sum(signs == sign)) for sign in (1, -1)]

    rows: dict[str, list[Any]] = {"Territory": of_each(owners * (living == 0))}
    extra = area_komi(position) - position.komi
    if rules.counts_prisoners:
        taken, (black, white) = prisoners(position), of_each(stones)
        rows |= {"Prisoners": taken, "Dead stones": of_each(living - stones)}
        extra -= black + taken[1] - white - taken[0]
    else:
        rows["Stones"] = of_each(living)
    rows["Komi"] = [0, position.komi]
    if extra := round(extra, 4):
        name = "Handicap" if extra.is_integer() else "Handicap and button"
        rows[name] = [max(-extra, 0), max(extra, 0)]
    if tax := round(sum(black - white for black, white in rows.values()) - verdict.margin, 4):
        rows["Group tax, net"] = [min(-tax, 0), min(tax, 0)]
    totals = [round(sum(points), 4) for points in zip(*rows.values(), strict=True)]
    return {"rows": [[name, *points] for name, points in rows.items()], "totals": totals}
