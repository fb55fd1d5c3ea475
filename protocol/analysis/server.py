"""Takes queries and actions a line at a time, and sends each reply when it is ready."""

import json
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...engine.errors import InputError
from ...engine.games import Game, make_game
from ...engine.search.batching import FULL_BATCH, searches_at_once
from ...engine.search.evaluators import Evaluator, hints_of
from ...engine.search.searcher import Searcher
from ...engine.support.limits import LINE_TOO_LONG, LONGEST_LINE, MOST_OPEN_POSITIONS
from ...engine.version import VERSION
from ...models.catalogue import load_evaluator
from ..katago_config import Configuration, name_once, say_once
from ..katago_human import load_human, without_input
from ..line_server import explain
from .fields import FieldError, Fields
from .queries import is_only_for_play, read_query
from .replies import Analysis
from .scheduler import Job, Scheduler

log = logging.getLogger(__name__)

Message = Mapping[str, Any]
ACTIONS = ("query_version", "query_models", "clear_cache", "terminate", "terminate_all")


class AnalysisServer:
    def __init__(
        self,
        game: str | None,
        model: str | None,
        configuration: Configuration,
        send: Callable[[str], None],
        human_model: str | None = None,
    ) -> None:
        """With no `game`, a query is of Go if it has rules, and otherwise of Hex."""
        self._game, self._model, self._configuration, self._send = game, model, configuration, send
        self._scheduler = Scheduler(self._search)
        name_once(filter(is_only_for_play, configuration.given))
        self._evaluator = cache(self._load)
        if game:
            self._evaluator(game)
        self._human_model = human_model
        self._human = load_human(human_model, make_game(game or "go"))

    def serve(self, lines: Iterable[str], waits: bool = True) -> None:
        """Returns once all that was asked has been answered or, unless it `waits`, terminated."""
        log.info("ready for queries")
        for line in lines:
            self.take(line)
        if not waits:
            self._terminate(None, None)
        self._scheduler.wait()

    def take(self, line: str) -> None:
        if not line.strip():
            return
        try:
            request = _request_in(line)
        except InputError as error:
            return self._reply({"error": str(error)})
        try:
            _check_numbers(request)
            self._act(request) if isinstance(request.get("action"), str) else self._open(request)
        except Exception as error:
            self._fail({"id": request["id"]}, error)

    def _load(self, game: str) -> Evaluator:
        if not self._game:
            log.info(f"taking a query for {game}, by its rules and komi; --game says otherwise")
        device = self._configuration.changes.get("device", "auto")
        return load_evaluator(self._model, make_game(game), device)

    def _open(self, request: Message) -> None:
        asked = len(turns) if isinstance(turns := request.get("analyzeTurns"), list) else 1
        if self._scheduler.open_count + asked > MOST_OPEN_POSITIONS:
            limit = f"the limit is {MOST_OPEN_POSITIONS:,}"
            raise FieldError("analyzeTurns", f"Too many positions are waiting: {limit}")
        game = self._game_of(request)
        query = read_query(request, game, self._configuration, partial(self._warn, request))
        evaluator, position = self._evaluator(game), next(iter(query.positions.values()))
        for text in without_input(
            query.settings_for(position), evaluator, self._human, position.game
        ):
            self._warn(request, "overrideSettings", text)
        self._scheduler.add(query, searches_at_once(evaluator))

    def _warn(self, request: Message, field: str, text: str) -> None:
        self._reply({"id": request["id"], "field": field, "warning": text})
        if field == "overrideSettings":
            # KaTrain hides warnings, but shows its user any line of stderr with this word.
            say_once(f"error in a query's settings: {text!r:.300}")

    def _game_of(self, request: Message) -> str:
        return self._game or ("go" if "rules" in request or "komi" in request else "hex")

    def _search(self, job: Job, searcher: Searcher) -> None:
        with suppress(BrokenPipeError):
            try:
                game = self._game or job.query.positions[job.turn].game.name
                analysis = Analysis(job.query, job.turn, self._evaluator(game), self._human)
                self._reply(analysis.run(searcher, lambda: job.is_stopped, self._reply))
            except Exception as error:
                self._fail({"id": job.query.id, "turnNumber": job.turn}, error)

    def _act(self, request: Message) -> None:
        action, fields, added = request["action"], Fields(request), {}
        if action == "query_version":
            added = {"version": VERSION, "git_hash": "<omitted>"}
        elif action == "query_models":
            added = {"models": self._models(self._game_of(request))}
        elif action == "clear_cache":
            self._scheduler.forget_trees()
        elif action in ("terminate", "terminate_all"):
            is_one = action == "terminate"
            name = fields.of_type("terminateId", (str,), "a query's id") if is_one else None
            self._terminate(name, fields.integers("turnNumbers"))
            # Other fields are the client's own, to be echoed. These were meant to narrow it.
            for field in {"turnNumber", "analyzeTurns", "terminateId"} & {*fields.unused}:
                self._warn(request, field, f"This field has no effect on {action}")
        else:
            raise FieldError("action", f"Must be one of {', '.join(ACTIONS)}")
        self._reply({**request, **added})

    def _models(self, game: str) -> list[Message]:
        # Only a network that was named can imitate people, so no other need be loaded for this.
        networks = [(self._model or game, self._evaluator(game) if self._model else None)]
        networks += [(self._human_model or "", self._human)] * bool(self._human)
        return [_model_figures(name, network, make_game(game)) for name, network in networks]

    def _terminate(self, name: str | None, turns: list[int] | None) -> None:
        for job in self._scheduler.stop(name, None if turns is None else set(turns)):
            unsearched = {"isDuringSearch": False, "noResults": True}
            self._reply({"id": job.query.id, "turnNumber": job.turn, **unsearched})

    def _fail(self, about: Message, error: Exception) -> None:
        if isinstance(error, FieldError):
            return self._reply({**about, "field": error.field, "error": str(error)})
        self._reply({**about, "error": explain(error, "a query")})

    def _reply(self, message: Message) -> None:
        self._send(json.dumps(message, separators=(",", ":"), allow_nan=False) + "\n")


def _model_figures(model: str, network: Evaluator | None, game: Game) -> Message:
    name = Path(model).name
    return {
        "name": name,
        "internalName": name.split(".")[0],
        "maxBatchSize": FULL_BATCH,
        "usesHumanSLProfile": bool(network and "human_profile" in hints_of(network, game).heeds),
        "version": 0,
        "usingFP16": "auto",
    }


def _check_numbers(request: Message) -> None:
    """One such as 1e999 is read as infinite, and no reply could hold it."""
    for name, value in request.items():
        try:
            json.dumps(value, allow_nan=False)
        except (ValueError, RecursionError):
            raise FieldError(name, "Holds a number that is too large, or nests too deep") from None


def _request_in(line: str) -> Message:
    if len(line) > LONGEST_LINE:
        raise InputError(LINE_TOO_LONG)
    try:
        request = json.loads(line.lstrip("\ufeff"), parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The line is not JSON ({error}): {line[:200]}") from None
    if not isinstance(request, dict) or not isinstance(request.get("id"), str):
        raise InputError('A request must be an object with a string "id"')
    return request
