"""Opening rules: who places which stones, and who then chooses a colour. It does not import JAX.

The players are 0, who begins, and 1. Whoever places them, the stones alternate from Black's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

Choice = Literal["swap", "add-two"]
Act = Choice | Literal["stone", "other"]  # a pass is an "other", and ends the opening


class Step(NamedTuple):
    """What an opening rule asks for next."""

    player: int
    stones: int = 0  # still to be placed before the other player chooses
    # With no stones to place, the player keeps the colour to move by moving, or takes one of these.
    choices: tuple[Choice, ...] = ()

    def in_words(self, colour_names: tuple[str, str]) -> str:
        """For the person who is to act under swap2."""
        first, second = (name.capitalize() for name in colour_names)
        if self.stones:
            stones = f"{self.stones} stone{'s' * (self.stones > 1)}"
            return f"Place {stones} to leave an even game: your opponent then chooses a colour."
        ways = f"Swap to take {first}, or move to take {second}"
        further = ", or add two stones and let your opponent choose"
        return f"{ways}{further * ('add-two' in self.choices)}."


class Standing(NamedTuple):
    step: Step | None = None  # None once the opening is over
    # Player 0 has White. In the opening, whoever is to act counts as having the colour to move.
    has_traded: bool = False


@dataclass(frozen=True)
class OpeningRule:
    """Player 0 offers some stones. The other takes a colour or, while the rule has a further offer,
    may make that one and so hand the choice back."""

    name: str
    offers: tuple[int, ...]  # the stones of each
    offers_in_words: str

    @property
    def steps_by_stones(self) -> dict[int, Step]:
        """For a protocol that shows only the board, and only between whole offers."""
        counts = accumulate(self.offers)
        return {0: self._offer(0)} | {n: self._choice(at) for at, n in enumerate(counts)}

    def standing_after(self, acts: Iterable[Act]) -> Standing:
        """It reads no act beyond the opening's last."""
        offer, stones, step = 0, 0, self._offer(0)
        for act in acts:
            if act == "stone" and step.stones:
                stones, left = stones + 1, step.stones - 1
                step = step._replace(stones=left) if left else self._choice(offer)
            elif act == "add-two" and act in step.choices:
                step = self._offer(offer := offer + 1)
            else:
                is_swap = act == "swap" and act in step.choices
                return Standing(None, (step.player != stones % 2) != is_swap)
        return Standing(step, step.player != stones % 2)

    def _offer(self, number: int) -> Step:
        return Step(number % 2, self.offers[number])

    def _choice(self, number: int) -> Step:
        is_last = number + 1 == len(self.offers)
        return Step((number + 1) % 2, 0, ("swap",) if is_last else ("swap", "add-two"))


SWAP_RULE = OpeningRule("swap", (1,), "Black's first move")
SWAP2 = OpeningRule("swap2", (3, 2), "the first three stones, or the two added to them")
OPENING_RULES = {rule.name: rule for rule in (SWAP_RULE, SWAP2)}
