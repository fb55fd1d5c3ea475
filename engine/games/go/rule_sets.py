"""What Go's rule sets differ in, as values that a state carries, and their names."""

import json
import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from ...errors import InputError
from ..territory import DEFAULT_RULES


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


class Tax(IntEnum):
    """Points that the count denies."""

    NONE = 0
    SEKI = 1  # the eyes of groups in seki
    ALL = 2  # those, and two of every other group


class Rules(NamedTuple):
    ko: Ko = Ko.POSITIONAL
    scoring: Scoring = Scoring.AREA
    suicide: bool = False  # of two or more stones; a lone stone's is never legal
    compensation: Compensation = Compensation.NONE
    tax: Tax = Tax.NONE
    friendly_pass: bool = True  # dead stones need not be captured before the count
    button: bool = False  # the first pass of the game earns half a point, and ends nothing

    @property
    def name(self) -> str:
        """One that `rules_named` reads."""
        words = self.terms.words
        spelled = "ko{ko}score{scoring}tax{tax}sui{suicide:d}whb{whiteHandicapBonus}".format(
            **words
        )
        spelled += "button1" * self.button + "fpok1" * words["friendlyPassOk"]
        return next((name for name, known in NAMED.items() if known.rules == self), spelled)

    @property
    def counts_prisoners(self) -> bool:
        return self.scoring == Scoring.TERRITORY

    @property
    def terms(self) -> "Terms":
        return Terms(self)


class Terms(NamedTuple):
    """All that KataGo's rules can state."""

    rules: Rules
    stated_komi: float | None = None

    @property
    def komi(self) -> float:
        usual = 6.5 if self.rules.counts_prisoners else 7.0 if self.rules.button else 7.5
        return usual if self.stated_komi is None else self.stated_komi

    @property
    def words(self) -> dict[str, Any]:
        """As KataGo's `kata-get-rules` gives them."""
        rules = self.rules
        return {
            "friendlyPassOk": rules.friendly_pass and rules.scoring == Scoring.AREA,
            "hasButton": rules.button,
            "ko": rules.ko.name,
            "scoring": rules.scoring.name,
            "suicide": rules.suicide,
            "tax": rules.tax.name,
            "whiteHandicapBonus": list(WORDS["whiteHandicapBonus"])[rules.compensation],
        }

    def changed(self, words: Mapping[str, Any]) -> "Terms":
        """With some of the `words` replaced. Raises InputError."""
        return _from_words({**self.words, "komi": self.stated_komi, **words})


JAPANESE = Rules(Ko.SIMPLE, Scoring.TERRITORY, tax=Tax.SEKI)
# As KataGo defines them. The first name of a set is the one that is written.
RULE_SETS = {
    DEFAULT_RULES: Rules(),
    "chinese": Rules(Ko.SIMPLE, compensation=Compensation.N),
    "chinese-kgs": Rules(compensation=Compensation.N),
    "japanese": JAPANESE,
    "korean": JAPANESE,
    "aga": Rules(Ko.SITUATIONAL, compensation=Compensation.N_MINUS_1),
    "new-zealand": Rules(Ko.SITUATIONAL, suicide=True),
    "tromp-taylor": Rules(suicide=True, friendly_pass=False),
}
NAMED = {name: Terms(rules) for name, rules in RULE_SETS.items()} | {
    "ing": Terms(Rules(suicide=True)),
    "stone-scoring": Terms(Rules(Ko.SIMPLE, tax=Tax.ALL)),
    "ancient-territory": Terms(JAPANESE._replace(tax=Tax.ALL)),
    "aga-button": Terms(RULE_SETS["aga"]._replace(button=True)),
}
OTHER_NAMES = {
    "chinese": "china cn 中国 中國",
    "chinese-kgs": "chineseogs",
    "japanese": "japan jp jpn 日本",
    "korean": "korea kr 한국 韩国",
    "aga": "bga french agaarea agaterritory",
    "new-zealand": "nz",
    "ing": "goe inggoe",
    "stone-scoring": "ancientarea oldchinese",
}
BY_LETTERS = {
    letters: terms
    for name, terms in NAMED.items()
    for letters in (name.replace("-", ""), *OTHER_NAMES.get(name, "").split())
}
NO_PART_OF_A_NAME = re.compile(r"rules?(?:et)?|规则|規則|(?:19|20)\d\d|[\W_]")
FLAG = {"0": False, "1": True, "FALSE": False, "TRUE": True}
# KataGo's words for the values of each field of `Rules`.
WORDS: dict[str, dict[str, Any]] = {
    "ko": {ko.name: ko for ko in Ko},
    "scoring": {scoring.name: scoring for scoring in Scoring},
    "suicide": FLAG,
    "whiteHandicapBonus": dict(zip(("0", "N", "N-1"), Compensation, strict=True)),
    "tax": {tax.name: tax for tax in Tax},
    "friendlyPassOk": FLAG,
    "hasButton": FLAG,
}
SHORT_KEYS = {"score": "scoring", "sui": "suicide", "whb": "whiteHandicapBonus"}
SHORT_KEYS |= {"button": "hasButton", "fpok": "friendlyPassOk"}
SPELLED_OUT = re.compile(r"\s*(komi|ko|scoring|score|tax|sui|button|whb|fpok)\s*([-+.0-9A-Z]+)")
LARGEST_KOMI = 400


def terms_of(given: str | Mapping[str, Any]) -> Terms:
    """From a name, KataGo's JSON or KataGo's way to spell rules out. Raises InputError."""
    if not isinstance(given, str):
        return _from_words(given)
    if (text := given.strip()).startswith("{"):
        try:
            words = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError("the rules are not valid JSON") from None
        return _from_words(words)
    if terms := BY_LETTERS.get(NO_PART_OF_A_NAME.sub("", text.lower())):
        return terms
    if not text or len(text) > 200 or SPELLED_OUT.sub("", text):
        raise InputError(f"unknown rules {text[:40]!r}; choose from {', '.join(NAMED)}")
    return _from_words(dict(SPELLED_OUT.findall(text)))


def rules_named(text: str) -> Rules:
    """`terms_of` where the komi is given apart."""
    if (terms := terms_of(text)).stated_komi is not None:
        raise InputError("the komi is given apart from the rules")
    return terms.rules


def _from_words(words: Mapping[str, Any]) -> Terms:
    """What they leave out is as in Tromp and Taylor's rules."""
    values, komi = {}, words.get("komi")
    for given in filter("komi".__ne__, words):
        if (key := SHORT_KEYS.get(given, given)) not in WORDS:
            raise InputError(f"unknown rule {key[:20]!r}")
        if (word := str(words[given]).upper()) not in WORDS[key]:
            raise InputError(f"{key} must be one of {', '.join(WORDS[key])}, not {word[:20]!r}")
        values[key] = WORDS[key][word]
    fields = {
        field: values[key] for field, key in zip(Rules._fields, WORDS, strict=True) if key in values
    }
    rules = RULE_SETS["tromp-taylor"]._replace(**fields)
    rules = rules._replace(
        tax=values.get("tax", _usual_tax(rules.scoring)),
        friendly_pass=rules.friendly_pass or rules.scoring == Scoring.TERRITORY,
    )
    return Terms(rules, None if komi is None else _komi_in(str(komi)))


def _komi_in(text: str) -> float:
    if not re.fullmatch(r"[-+]?[0-9]{1,3}(\.[05]?0*)?", text) or abs(float(text)) > LARGEST_KOMI:
        raise InputError(f"komi must be a multiple of 0.5 up to {LARGEST_KOMI}, not {text[:20]!r}")
    return float(text)


def _usual_tax(scoring: Scoring) -> Tax:
    return Tax.SEKI if scoring == Scoring.TERRITORY else Tax.NONE
