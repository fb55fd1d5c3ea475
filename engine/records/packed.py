"""`.games` files: games on one board with everything that the search found, as safetensors."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from ..errors import InputError
from ..games import make_game, rules_named
from ..games.territory import Tally
from ..position import Move
from ..support.limits import check_game_length
from ..support.tensors import TensorFormat
from .file_format import BinaryFormat
from .record import Ending, GameRecord

SUFFIX = ".games"
TENSORS = TensorFormat("games", version=1)
ENDINGS: tuple[Ending, ...] = get_args(Ending)


def write(path: Path, records: Sequence[GameRecord]) -> None:
    if not records:
        raise InputError(f"cannot write {path}: there are no games")
    game = records[0].game
    if any(record.game != game for record in records):
        raise InputError(f"cannot write {path}: a .games file holds games of one board size")
    moves = [move for record in records for move in record.moves]
    arrays = {
        "lengths": np.array([len(record.moves) for record in records], np.int32),
        "results": np.array([record.black_value for record in records], np.float32),
        "endings": np.array([ENDINGS.index(record.ending) for record in records], np.int8),
        "setups": np.array([record.setup for record in records], np.int32),
        "komi": np.array([record.komi for record in records], np.float32),
        "moves": np.array(moves, np.int32).reshape(-1, 2),
        "policies": np.concatenate([record.learned_policies() for record in records]),
        "action_values": np.concatenate([record.searched_values() for record in records]),
    }
    header: dict[str, object] = {"game": game.name, "size": game.size_text}
    if any(record.rules for record in records):
        header["rules"] = [record.rules and record.rules.name for record in records]
    if any(any(record.tally) for record in records):
        arrays["tallies"] = np.array([record.tally for record in records], np.int32)
    TENSORS.write(path, header, arrays)


def read(path: Path) -> list[GameRecord]:
    header, arrays = TENSORS.read(path)
    try:
        game = make_game(header["game"], header["size"])
        moves, lengths = arrays["moves"], arrays["lengths"]
        if any(arrays[name].dtype.kind != "i" for name in ("moves", "lengths", "endings")):
            raise ValueError("its moves and counts are not integers")
        shape = (lengths.sum(), game.num_actions)
        if not arrays["policies"].shape == arrays["action_values"].shape == shape:
            raise ValueError("its arrays disagree in size")
        if moves.shape != (shape[0], 2) or np.any((moves < 0) | (moves >= (2, shape[1]))):
            raise ValueError("it holds moves that are not on the board")
        setups = arrays.get("setups", np.zeros_like(lengths))
        komis = arrays.get("komi", np.full(len(lengths), np.nan))
        if not np.all((setups >= 0) & (setups <= lengths)) or np.any(abs(arrays["results"]) > 1):
            raise ValueError("it holds impossible lengths or results")
        if not 0 <= arrays["policies"].min(initial=0) <= arrays["policies"].max(initial=0) <= 1:
            raise ValueError("it holds policies that are not shares")
        check_game_length(lengths.max())
        names = header.get("rules", [None] * len(lengths))
        rule_sets = [rules_named(game, name) if name else None for name in names]
        rows = arrays.get("tallies", np.zeros((len(lengths), 3))).astype(np.int32)
        tallies = [Tally(*row) for row in rows.tolist()]
        columns = (np.cumsum(lengths), lengths, arrays["results"], arrays["endings"], setups, komis)
        return [
            GameRecord(
                game,
                tuple(Move(*move) for move in moves[end - length : end].tolist()),
                black_value=None if np.isnan(result) else float(result),
                ending=ENDINGS[ending],
                policies=arrays["policies"][end - length : end],
                action_values=arrays["action_values"][end - length : end],
                setup=int(setup),
                komi=None if np.isnan(komi) else float(komi),
                rules=rules,
                tally=tally,
            )
            for end, length, result, ending, setup, komi, rules, tally in zip(
                *columns, rule_sets, tallies, strict=True
            )
        ]
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        raise TENSORS.damaged(path, error) from error


FORMAT = BinaryFormat(
    name="games",
    suffixes=(SUFFIX,),
    keeps=(
        "results",
        "how games ended",
        "komi",
        "rules",
        "which stones were set up",
        "prisoners and handicap from before a set-up",
        "the search's policies",
        "the search's values",
    ),
    kind=TENSORS.kind,
    read=lambda path, _: read(path),
    write=write,
)
