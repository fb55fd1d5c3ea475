"""KataGo's `.cfg` files and parameter names, as views of our settings. It does not import JAX."""

import logging
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..engine.errors import InputError
from ..engine.settings import MAX_SIMULATIONS, MAX_THREADS, NO_PROFILE, Settings
from ..engine.support.declarations import Declaration, Declared, setting
from ..engine.support.files import read_text
from .setting_views import View

if TYPE_CHECKING:
    from ..engine.games.territory import Terms, Territory

log = logging.getLogger(__name__)

NO_TIME_LIMIT = 1e20
VISITS = View(
    "max_simulations",
    lambda visits: min(visits, MAX_SIMULATIONS),
    accepts=Declaration(1, "", 1, 2**62),
)
THREADS = View(
    "num_threads", lambda count: min(count, MAX_THREADS), accepts=Declaration(1, "", 1, 2**20)
)
TIME = View(
    "max_time",
    lambda seconds: 0 if seconds > 1e7 else max(seconds, 1e-6),
    lambda seconds: seconds or NO_TIME_LIMIT,
    Declaration(0.0, ""),
)


def _profile(name: str) -> str:
    """Raises InputError. KataGo takes `_` for none."""
    from ..models.katago.profiles import profile_inputs  # it imports NumPy

    if name in ("", "_", '""', NO_PROFILE):
        return NO_PROFILE
    profile_inputs(name)
    return name


PROFILE = View("human_profile", _profile, lambda name: "" if name == NO_PROFILE else name)
VIEWS = {
    "maxVisits": VISITS,
    "maxPlayouts": VISITS,
    "maxTime": TIME,
    "maxTimePondering": TIME._replace(setting="max_ponder_time"),
    "numSearchThreads": THREADS,
    "numSearchThreadsPerAnalysisThread": THREADS,
    "numEigenThreadsPerModel": THREADS,
    "cpuctExploration": View("exploration"),
    "fpuReductionMax": View("first_play_reduction"),
    "wideRootNoise": View("wide_root_noise"),
    "humanSLProfile": PROFILE,
    "ponderingEnabled": View("ponder"),
    "lagBuffer": View("lag_margin"),
    "resignThreshold": View(
        "resign_below",
        lambda value: (1 + value) / 2,
        lambda rate: 2 * rate - 1,
        Declaration(0.0, "", -1, 1),
    ),
    "resignConsecTurns": View("resign_turns"),
    "searchRandSeed": View(
        "seed", lambda text: zlib.crc32(text.encode(errors="replace")), str, Declaration("", "")
    ),
}
RULE_KEYS = {
    "koRule": "ko",
    "scoringRule": "scoring",
    "taxRule": "tax",
    "multiStoneSuicideLegal": "suicide",
    "hasButton": "hasButton",
    "whiteHandicapBonus": "whiteHandicapBonus",
    "friendlyPassOk": "friendlyPassOk",
}
# Clients set these as a matter of course, and must not be refused. We play as with these values.
WITHOUT_EFFECT = {
    "analysisIgnorePreRootHistory": "false",
    "antiMirror": "false",
    "conservativePass": "true",
    "genmoveAntiMirror": "false",
    "rootFpuReductionMax": "0.1",
    "rootNumSymmetriesToSample": "1",
    "rootPolicyTemperature": "1",
}
OF_QUERIES = ("ignorePreRootHistory", "nnRandomize")  # of `Options`, these do nothing over GTP
PER_POINT = "dynamicPlayoutDoublingAdvantageCapPerOppLead"
SHORT_WORDS = {"B": "BLACK", "W": "WHITE"}
SIDES = ("SIDETOMOVE", "BLACK", "WHITE")


def is_as_played(key: str, value: object) -> bool:
    """Whether a key that has no effect asks only for what is done anyway."""
    if (usual := WITHOUT_EFFECT.get(key)) is None:
        return False
    kind = Declaration(False, "") if usual.isalpha() else Declaration(0.0, "")
    with suppress(InputError):
        return kind.convert(key, value) == kind.convert(key, usual)
    return False


@dataclass(frozen=True)
class Options(Declared):
    """The keys that are no views of our settings, in KataGo's spelling."""

    reportAnalysisWinratesAs: str = setting(SIDES[0], "Whose figures are reported.", choices=SIDES)
    analysisPVLen: int = setting(15, "Moves of a line that are shown after its first.", 1, 1000)
    ignorePreRootHistory: bool = setting(
        True, "A KataGo network's raw figures for a query ignore the order of the last moves."
    )
    nnRandomize: bool = setting(True, "0 takes those figures from the board as it was given.")
    warnUnusedFields: bool = setting(True, "Warn of a query's unknown fields.")
    numAnalysisThreads: int = setting(8, "Endless searches that may be open at once.", 1, 16_384)
    playoutDoublingAdvantage: float = setting(0.0, "Of one player, in doublings.", -3, 3)
    playoutDoublingAdvantagePla: str = setting(SIDES[0], "That player.", choices=SIDES)

    # Only over GTP
    dynamicPlayoutDoublingAdvantageCapPerOppLead: float = setting(
        0.045, "The most advantage in a handicap game, for each point of handicap.", high=0.5
    )
    analysisWideRootNoise: float = setting(0.0, "wideRootNoise where no move is chosen.", high=5)
    humanSLChosenMoveProp: float = setting(0.0, "The human network's share in a move.", high=1)
    humanSLChosenMoveIgnorePass: bool = setting(False, "The search alone decides when to pass.")
    humanSLChosenMovePiklLambda: float = setting(
        1e9, "A loss of this much utility makes a human move e times rarer.", 1e-6, 1e9
    )
    chosenMoveTemperature: float = setting(0.1, "Of a move with a human share.", high=5)
    chosenMoveTemperatureEarly: float = setting(0.5, "The same at the game's start.", high=5)
    chosenMoveTemperatureHalflife: float = setting(19.0, "In moves on 19x19.", 0.1, 100_000)
    chosenMoveTemperatureOnlyBelowProb: float = setting(1.0, "It spares likelier moves.", high=1)

    def advantage_with(self, mover: int) -> dict[str, float]:
        """The change to the settings, for a search with this colour to move."""
        if not (advantage := self.playoutDoublingAdvantage):
            return {}
        player = self.playoutDoublingAdvantagePla
        is_whites = player == "WHITE" or (player == "SIDETOMOVE" and mover)
        return {"playout_advantage": -advantage if is_whites else advantage}

    def sign_for(self, to_play: int) -> int:
        """Turns the mover's figures into those to report."""
        other = ("WHITE", "BLACK")[to_play]
        return -1 if self.reportAnalysisWinratesAs == other else 1


OF_HUMAN_PLAY = tuple(key for key in Options.declarations() if "chosenmove" in key.lower())
OF_GTP = (PER_POINT, "analysisWideRootNoise", *OF_HUMAN_PLAY)


@dataclass(frozen=True)
class Configuration:
    changes: Mapping[str, Any] = field(default_factory=dict)  # to `Settings`
    options: Options = field(default_factory=Options)
    rule_words: Mapping[str, str] = field(default_factory=dict)  # by `RULE_KEYS`
    given: tuple[str, ...] = ()  # the keys that came last
    unused: tuple[str, ...] = ()  # of those

    @property
    def rule_keys(self) -> list[str]:
        return [*self.rule_words, *self.changes.keys() & {"rules"}]

    def terms(self, territory: "Territory") -> "Terms | None":
        """The rules, if any key states them. Raises InputError."""
        if not self.rule_keys:
            return None
        named = territory.terms_of(self.changes.get("rules", territory.default_rules.name))
        words = {RULE_KEYS[key]: word for key, word in self.rule_words.items()}
        if "scoring" in words:
            words.setdefault("tax", "SEKI" if words["scoring"].upper() == "TERRITORY" else "NONE")
        return named.changed(words)

    def updated(self, keys: Mapping[str, Any]) -> Self:
        """With these keys, KataGo's or our own. Raises InputError."""
        changes, options, unused = {}, {}, []
        for key, value in keys.items():
            if view := PROFILE if key == PROFILE.setting else VIEWS.get(key):
                value = view.to_setting(view.declaration.convert(key, value))
                is_limit = view is VISITS
                changes[view.setting] = (
                    min(value, changes.get(view.setting, value)) if is_limit else value
                )
            elif key in Settings.declarations():
                changes[key] = Settings.declarations()[key].convert(key, value)
            elif key in Options.declarations():
                options[key] = SHORT_WORDS.get(word := str(value).upper(), word)
            elif key not in (*RULE_KEYS, "allowResignation") and not is_as_played(key, value):
                unused.append(key)
        if not Declaration(True, "").convert("allowResignation", keys.get("allowResignation", 1)):
            changes["resign_below"] = 0
        if "num_threads" in changes and not {"numEigenThreadsPerModel", "num_threads"} & {*keys}:
            # Here one search uses the cores that KataGo would spread over several.
            searches = Options().updated({"numAnalysisThreads": 1} | options).numAnalysisThreads
            changes["num_threads"] = min(changes["num_threads"] * searches, MAX_THREADS)
        if "playoutDoublingAdvantage" in options:
            options.setdefault(PER_POINT, 0)  # a fixed advantage replaces the dynamic one
        if "max_simulations" in changes and "max_time" not in self.changes:
            changes.setdefault("max_time", 0)  # KataGo has no time limit of its own
        words = {key: str(value) for key, value in keys.items() if key in RULE_KEYS}
        return replace(
            self,
            changes={**self.changes, **changes},
            options=self.options.updated(options),
            rule_words={**self.rule_words, **words},
            given=tuple(keys),
            unused=tuple(unused),
        )


_named: set[str] = set()


def name_once(unused: Iterable[str]) -> None:
    if (new := [key for key in unused if key not in _named]) and len(_named) < 1000:
        _named.update(new)
        log.warning(f"these keys of KataGo's have no effect here: {', '.join(new)!r:.2000}")


def say_once(sentence: str) -> None:
    if sentence not in _named and len(_named) < 1000:
        _named.add(sentence)
        log.warning(sentence)


def read_keys(paths: Sequence[Path], overrides: Sequence[str]) -> dict[str, str]:
    """Later ones win. An override is like `maxVisits=100,maxTime=2`; no value removes its key."""
    keys = {key: value for path in paths for key, value in _pairs_in(path, ())}
    for part in filter(str.strip, ",".join(overrides).split(",")):
        key, has_value, value = map(str.strip, part.partition("="))
        if not has_value:
            raise InputError(f"-override-config takes KEY=VALUE,KEY=VALUE, not {part!r}")
        keys[key] = value
    return {key: value for key, value in keys.items() if value}


def _pairs_in(path: Path, above: tuple[Path, ...]) -> Iterable[tuple[str, str]]:
    if path.resolve() in above:
        raise InputError(f"{path} includes itself")
    for number, line in enumerate(read_text(path).split("\n"), 1):
        match = re.fullmatch(r'\s*(@include|[\w-]+(?=\s*=))\s*=?\s*("[^"]*"|[^#]*)\s*(#.*)?', line)
        if match and match[1] == "@include":
            included = path.parent / match[2].strip().strip("\"'")
            yield from _pairs_in(included, (*above, path.resolve()))
        elif match:
            yield match[1], match[2].strip().strip('"')
        elif line.partition("#")[0].strip():
            raise InputError(f"{path}, line {number}: expected KEY = VALUE, not {line[:40]!r}")
