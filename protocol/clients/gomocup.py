"""An outside Gomocup brain as a player."""

import math
import re

from ...engine.errors import ForfeitError, InputError
from ...engine.games import Game
from ...engine.play.clock import Clock
from ...engine.play.opening_rules import SWAP2, Step
from ...engine.position import Position
from ...selfplay.match.players import ADD_TWO, SWAP
from ..gomocup import rules
from .process import Process, line_starting
from .program import UNKNOWN_MATE_PLIES, Advice, Program, ProgramPlayer, milliseconds, warn_once

RULES = {rule.game: number for number, rule in rules.RULES.items()}
FAILURE = r"ERROR|UNKNOWN|Unknown command|\? "
STARTED = line_starting(f"OK|{FAILURE}")
MOVED = line_starting(rf" *-?\d+ *, *-?\d+\s*?$|SUGGEST|{FAILURE}")
OPENED = line_starting(rf"( *-?\d+ *, *-?\d+)+\s*?$|SWAP\s*?$|{FAILURE}")
INTRODUCED = line_starting("name=")
POINT = re.compile(r"(SUGGEST)? *(-?\d{1,9}) *, *(-?\d{1,9})")
# One line of Rapfi's search, under `INFO show_detail 2`.
DETAIL = re.compile(
    r"(\d+)\s+INFO NUMPV (\d+)\s.*?INFO EVAL ([+-]?)(M?)([\d*]+)\s.*?INFO BESTLINE (\d+,\d+)",
    re.DOTALL,
)
NO_TIME_LIMIT = 2**31 - 1
UNHURRIED_SECONDS = 100
FIRST_RETRY_SECONDS = 0.002  # Rapfi sleeps for half of it
NODE_FACTORS = (1, 4, 16)  # threats can use up the nodes before every line has a score


class GomocupPlayer(ProgramPlayer[Process]):
    protocol = "Gomocup"

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._is_rapfi = self._is_empty = False
        self._info: dict[str, object] = {}
        self._offer: list[str] = []  # its points that the referee has yet to ask for

    def choose_in_opening(self, position: Position, step: Step) -> int:
        """A brain that does not know swap2 makes ordinary moves, and so keeps its colour."""
        with self._on_the_clock(position.game) as process:
            if step == SWAP2.steps_by_stones.get(position.ply):
                answer = self._swap2(process, position)
                self._offer = [point[0] for point in POINT.finditer(answer)]
                if answer == "SWAP":
                    return SWAP
                if "add-two" in step.choices and len(self._offer) == 2:
                    return ADD_TWO
                if self._offer and len(self._offer) != (step.stones or 1):
                    raise ForfeitError(f"it answered `SWAP2BOARD` with {answer[:200]}")
            if self._offer:
                return self._action_at(position, self._offer.pop(0))
            return self._choose(process, position)

    def _swap2(self, process: Process, position: Position) -> str:
        """Empty if it is refused."""
        limits = self._limits(self.program.nodes, self.program.seconds, self.clocks[0])
        stones = [_point(position.game, action) for _, action in position.moves]
        stones = _stones(position) if self._is_rapfi else stones  # it wants their owners too
        self._wait_until_it_listens(process)
        self._told, self._is_empty = None, False
        answer = _last_line(process.ask(*limits, "SWAP2BOARD", *stones, "DONE", until=OPENED))
        if not re.match(FAILURE, answer):
            return answer.strip()
        warn_once(f"{self.program.name} does not play swap2, so it makes ordinary moves")
        # It may refuse each line of the request. The reply to START marks the end of that.
        process.ask(_start(position.game), until=line_starting("OK"))
        self._begin(process, position.game)
        return ""

    def _launch(self) -> Process:
        return Process(self.program.command, self.program.patience, farewell="END")

    def _configure(self, process: Process, game: Game) -> None:
        if game.name not in RULES:
            raise InputError(f"Gomocup is not for {game.name}: give --game {' or '.join(RULES)}")
        self._is_rapfi = False
        self._begin(process, game)
        # ABOUT may get any answer or none, so the reply to a second START marks its end.
        self._is_rapfi = 'name="Rapfi"' in process.ask(
            "ABOUT", _start(game), until=line_starting("OK")
        )
        self._begin(process, game)

    def _new_game(self, process: Process, game: Game) -> None:
        self._wait_until_it_listens(process)
        self._begin(process, game)

    def _begin(self, process: Process, game: Game) -> None:
        reply = _last_line(process.ask(_start(game), until=STARTED))
        if reply.startswith(("ERROR", "UNKNOWN")):
            raise InputError(f"{self.program.name} refused `{_start(game)}`: {reply[:200]}")
        if not reply.startswith("OK"):
            raise ForfeitError("it does not know `START`")
        self._info, self._is_empty, self._offer = {}, True, []
        details = {"show_detail": 2} if self._is_rapfi else {}
        info = self._news(rule=RULES[game.name], **details)
        info += [f"INFO {name} {value}" for name, value in self.program.options.items()]
        process.write(*info, *self.program.setup)

    def _news(self, **info: object) -> list[str]:
        """Only what has changed, since Rapfi sleeps a millisecond after every command."""
        news = {key: value for key, value in info.items() if self._info.get(key) != value}
        self._info |= news
        return [f"INFO {key} {value}" for key, value in news.items()]

    def _wait_until_it_listens(self, process: Process) -> None:
        """Rapfi drops the commands that come just after its move, while it counts as thinking."""
        if self._is_rapfi:
            process.write("ABOUT")
            seconds = FIRST_RETRY_SECONDS
            while seconds < process.timeout / 2 and not process.speaks_within(seconds):
                process.write("ABOUT")
                seconds *= 2
            process.read_through(INTRODUCED)

    def _choose(self, process: Process, position: Position) -> int:
        told, request = self._told_before(position), ["BOARD", *_stones(position), "DONE"]
        if told and told.ply + 1 == position.ply:
            request = [f"TURN {_point(position.game, position.moves[-1].action)}"]
        elif not position.ply and self._is_empty:
            request = ["BEGIN"]
        limits = self._limits(self.program.nodes, self.program.seconds, self.clocks[0])
        action, said = self._move(process, position, *limits, *request)
        self._told = position.play(action)
        if advice := self._last_complete_set(position, said):
            self.score = advice[0].score
        return action

    def _limits(self, nodes: int, seconds: float = 0, clock: Clock | None = None) -> list[str]:
        """The protocol has no increment and no periods, so a brain is told anew what is left."""
        turn, whole, left = seconds or UNHURRIED_SECONDS, 0, NO_TIME_LIMIT
        if clock:
            first, clock = self.program.clock or clock, clock.without_overtime()
            turn = min(seconds or math.inf, clock.main / (clock.moves_to_go or 1))
            whole = milliseconds(max(first.main, clock.main))
            left = milliseconds(clock.main)
            self._info.pop("time_left", None)
        return self._news(
            timeout_match=whole, timeout_turn=milliseconds(turn), time_left=left, max_node=nodes
        )

    def _move(self, process: Process, position: Position, *request: str) -> tuple[int, str]:
        """With all that the brain said on the way."""
        self._wait_until_it_listens(process)
        said, self._is_empty = process.ask(*request, until=MOVED), False
        if (point := POINT.match(_last_line(said))) and point[1]:
            said = process.ask(f"PLAY {point[2]},{point[3]}", until=MOVED)
        return self._action_at(position, _last_line(said)), said

    def _action_at(self, position: Position, text: str) -> int:
        if not (point := POINT.match(text)):
            raise ForfeitError(f"refused to move: {text[:200]}")
        game, x, y = position.game, int(point[2]), int(point[3])
        if not (0 <= x < game.width and 0 <= y < game.height):
            raise ForfeitError(f"illegal move: {x},{y} is not on the board")
        return self._action_named(position, position.format(y * game.width + x))

    def _advise(self, process: Process, position: Position, lines: int, nodes: int) -> list[Advice]:
        request, self._told = ["BOARD", *_stones(position), "DONE"], None
        if not self._is_rapfi:
            return [Advice(self._move(process, position, *self._limits(nodes), *request)[0])]
        request, action = ["YXBOARD", *request[1:], f"YXNBEST {lines}"], 0
        for factor in NODE_FACTORS:
            action, said = self._move(process, position, *self._limits(factor * nodes), *request)
            if advice := self._last_complete_set(position, said):
                return advice
            if not position.ply:  # it takes the centre with no search
                reply = self._advise(process, position.play(action), 1, nodes)[0]
                return [Advice(action, -reply.score)]
        return [Advice(action)]

    def _last_complete_set(self, position: Position, said: str) -> list[Advice]:
        found: list[re.Match[str]] = []
        for line in filter(None, map(DETAIL.match, reversed(said.split("INFO PV ")))):
            if found or int(line[1]) + 1 == int(line[2]):
                found.append(line)
                if line[1] == "0":
                    break
        advice = {}
        for _, _, sign, is_mate, digits, point in (line.groups() for line in reversed(found)):
            action = self._action_at(position, point)
            if is_mate:
                plies = int(digits) if digits.isdigit() else UNKNOWN_MATE_PLIES
                advice.setdefault(action, Advice.of_mate(action, sign != "-", plies))
            else:
                advice.setdefault(action, Advice(action, float(sign + digits)))
        return sorted(advice.values(), key=lambda each: (-each.score, each.mate))


def _start(game: Game) -> str:
    is_square = game.width == game.height
    return f"START {game.width}" if is_square else f"RECTSTART {game.width},{game.height}"


def _point(game: Game, action: int) -> str:
    return f"{action % game.width},{action // game.width}"


def _stones(position: Position) -> list[str]:
    game, mover = position.game, position.to_play
    return [f"{_point(game, action)},{1 + (colour != mover)}" for colour, action in position.moves]


def _last_line(said: str) -> str:
    return said.rstrip().rpartition("\n")[2]
