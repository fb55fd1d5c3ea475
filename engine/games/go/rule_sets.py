"""What Go's rule sets differ in, as values that a state carries, and their names."""

import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from ...errors import InputError


class Ko(IntEnum):
    POSITIONAL = 0  # no board may come twice
    SITUATIONAL = 1  # nor with the same side to move
    SIMPLE = 2  # only an immediate recapture is barred; a longer cycle ends with no result


class Scoring(IntEnum):
    AREA = 0
    TERRITORY = 1


class Compensation(IntEnum):
    """White's points for N handicap stones."""

    NONE = 0
    N = 1
    N_MINUS_1 = 2


class Rules(NamedTuple):
    ko: Ko = Ko.POSITIONAL
    scoring: Scoring = Scoring.AREA
    suicide: bool = False  # of two or more stones; a lone stone's is never legal
    compensation: Compensation = Compensation.NONE


DEFAULT_NAME = "default"
# As KataGo defines them. The first name of a set is the one that is written.
RULE_SETS = {
    DEFAULT_NAME: Rules(),
    "chinese": Rules(Ko.SIMPLE, compensation=Compensation.N),
    "chinese-kgs": Rules(compensation=Compensation.N),
    "japanese": Rules(Ko.SIMPLE, Scoring.TERRITORY),
    "korean": Rules(Ko.SIMPLE, Scoring.TERRITORY),
    "aga": Rules(Ko.SITUATIONAL, compensation=Compensation.N_MINUS_1),
    "new-zealand": Rules(Ko.SITUATIONAL, suicide=True),
    "tromp-taylor": Rules(suicide=True),
}
OTHER_NAMES = {"chinese-ogs": "chinese-kgs", "jp": "japanese", "nz": "new-zealand"}
OTHER_NAMES |= {"bga": "aga", "french": "aga", "goe": "tromp-taylor", "ing": "tromp-taylor"}
OPTIONAL = ("tax", "hasButton")
NEAREST = {
    "stone-scoring": ("koSIMPLEscoreAREAsui0", "tax ALL"),
    "ancient-area": ("koSIMPLEscoreAREAsui0", "tax ALL"),
    "ancient-territory": ("japanese", "tax ALL"),
    "aga-button": ("aga", "hasButton true"),
}
# KataGo's words for the values of each field.
WORDS: dict[str, dict[str, Any]] = {
    "ko": {ko.name: ko for ko in Ko},
    "scoring": {scoring.name: scoring for scoring in Scoring},
    "suicide": {"0": False, "1": True, "FALSE": False, "TRUE": True},
    "whiteHandicapBonus": dict(zip(("0", "N", "N-1"), Compensation, strict=True)),
}
SPELLED_OUT = re.compile(r"ko([A-Z]+)score([A-Z]+)(?:tax[A-Z]+)?sui(\d)(?:whb(N-1|N|0))?(?:fpok1)?")


def rules_named(text: str) -> Rules:
    """From a usual name, or from KataGo's way to spell any out. Raises InputError."""
    if match := SPELLED_OUT.fullmatch(text):
        return changed(Rules(), dict(zip(WORDS, match.groups("0"), strict=True)))
    name = re.sub(r"[ _]", "-", text.strip().lower()).removesuffix("-rules")
    if (rules := RULE_SETS.get(OTHER_NAMES.get(name, name))) is None:
        raise InputError(f"unknown rules {text[:40]!r}; choose from {', '.join(RULE_SETS)}")
    return rules


def name_of(rules: Rules) -> str:
    """One that `rules_named` reads."""
    words = as_words(rules)
    spelled = "ko{ko}score{scoring}tax{tax}sui{suicide:d}whb{whiteHandicapBonus}".format(**words)
    return next((name for name, known in RULE_SETS.items() if known == rules), spelled)


def as_words(rules: Rules) -> dict[str, Any]:
    """As KataGo's `kata-get-rules` gives them."""
    return {
        "friendlyPassOk": False,
        "hasButton": False,
        "ko": rules.ko.name,
        "scoring": rules.scoring.name,
        "suicide": rules.suicide,
        "tax": "SEKI" if rules.scoring == Scoring.TERRITORY else "NONE",
        "whiteHandicapBonus": list(WORDS["whiteHandicapBonus"])[rules.compensation],
    }


def changed(rules: Rules, words: Mapping[str, Any]) -> Rules:
    """With some of `as_words` replaced. Raises InputError for what plyzero cannot play."""
    for (key, values), field in zip(WORDS.items(), Rules._fields, strict=True):
        if key in words:
            if (word := str(words[key]).upper()) not in values:
                raise InputError(f"{key} must be one of {', '.join(values)}, not {word[:20]!r}")
            rules = rules._replace(**{field: values[word]})
    # `friendlyPassOk` is advice on manners, which `leave_dead_stones` gives here.
    for key in words.keys() - WORDS.keys() - {"friendlyPassOk"}:
        if (fixed := as_words(rules).get(key)) is None:
            raise InputError(f"unknown rule {key[:20]!r}")
        if str(words[key]).upper() != str(fixed).upper():
            raise InputError(f"with these rules plyzero plays only {key} {fixed}")
    return rules


def nearest_rules(given: str | Mapping[str, Any], base: Rules | None = None) -> tuple[Rules, str]:
    """From KataGo's name or words, with what had to be left out of them. Raises InputError."""
    if isinstance(given, str):
        name, lacking = NEAREST.get(re.sub(r"[ _]", "-", given.strip().lower()), (given, ""))
        return rules_named(name), lacking
    playable = {key: value for key, value in given.items() if key not in (*OPTIONAL, "komi")}
    rules = changed(RULE_SETS["tromp-taylor"] if base is None else base, playable)
    ours = as_words(rules)
    differs = [k for k in OPTIONAL if str(given.get(k, ours[k])).upper() != str(ours[k]).upper()]
    return rules, " and ".join(f"{key} {given[key]!s:.20}" for key in differs)
