"""The network that `plyzero train` fits, and the file from which it goes on after a stop."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.errors import InputError
from ...engine.support.outputs import kind_of
from ...engine.support.tensors import header_of
from ...models.own.model import CLASS_KEY
from ...models.resnet.model import Model
from ...models.training import Trainer, TrainingConfig

TAUGHT, FITTED = "taught", "fitted to game records"
UNFINISHED = ".unfinished"
TEACHERS_APART = "; "


class Student:
    """One that is taught is saved as it goes. One that is fitted to games replaces an older file
    only once it is finished, and until then is saved beside it."""

    def __init__(
        self,
        out: Path,
        start: Model,
        shape: Mapping[str, int],
        origin: dict[str, Any],
        config: TrainingConfig,
        seed: int,
        begins_again: bool = False,
    ) -> None:
        self._out, self._origin = out, origin | {"start": start.provenance}
        is_taught = origin["method"] == TAUGHT
        self.path = out if is_taught else out.with_name(out.name + UNFINISHED)
        goes_on = not begins_again and self._is_ours(self.path, start)
        if not begins_again and not (goes_on and is_taught):
            _check_replaceable(out, is_taught)
        model = start.load(self.path, start.game) if goes_on else start
        earlier = model.provenance if goes_on else {}
        try:
            self.steps, self.positions = (int(earlier.get(k, 0)) for k in ("steps", "positions"))
            self.minutes = float(earlier.get("minutes", 0))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.path} is damaged: {error}") from error
        self._teachers = str(earlier.get("teacher", "")).split(TEACHERS_APART)
        self._saved_steps, self._calibration = self.steps, None
        if (wanted := model.architecture.updated(shape)) != model.architecture:
            model = model.grown(wanted, seed)
        self.trainer = Trainer(model, config)
        if goes_on:
            self.trainer.warm_up_gently()
        # With the same seed, a second start would see the same positions again.
        self.random = np.random.default_rng([seed, self.steps] if goes_on else seed)

    @property
    def amounts(self) -> dict[str, Any]:
        games = {"games": self._origin["games"]} if "games" in self._origin else {}
        spent = {"steps": self.steps, "minutes": round(self.minutes, 4)}
        return games | {"positions": self.positions} | spent

    def credit(self, teachers: Iterable[str], calibration: np.ndarray | None) -> None:
        names = dict.fromkeys(filter(None, (*self._teachers, *teachers)))
        self._origin["teacher"] = TEACHERS_APART.join(names)
        if calibration is not None:
            self._calibration = tuple(np.round(calibration.tolist(), 3).tolist())

    def save(self) -> None:
        if self.steps > self._saved_steps:
            origin = self._origin | self.amounts
            model = replace(self.trainer.model(), provenance=origin, calibration=self._calibration)
            model.save(self.path)
            self._saved_steps = self.steps

    def finish(self) -> None:
        if self.path != self._out:
            model = self.trainer.model()
            model.load(self.path, model.game).save(self._out)
            self.path.unlink()

    def _is_ours(self, path: Path, start: Model) -> bool:
        held = _provenance_of(path)
        if header_of(path).get(CLASS_KEY) != start.design().get(CLASS_KEY):
            return False
        return all(held.get(name) == value for name, value in self._origin.items())


def _provenance_of(path: Path) -> dict[str, Any]:
    held = header_of(path).get("provenance")
    return held if isinstance(held, dict) else {}


def _check_replaceable(out: Path, is_taught: bool) -> None:
    """Only a fit to games, which they can make again, is replaced unasked: by a finished one."""
    method = _provenance_of(out).get("method")
    if kind_of(out) and (is_taught or method != FITTED):
        cause = (
            "with another --model or --network"
            if is_taught and method == TAUGHT
            else "in another way"
        )
        raise InputError(
            f"{out} holds weights that were trained {cause}. To go on from them, give them as"
            " --model with a new --out; to replace them, give --force"
        )
