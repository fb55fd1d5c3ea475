"""A run's metrics as TensorBoard's events, if that extra is installed."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

from .folder import RunFolder

GROUPS = {"loss": "_loss", "strength": ("_elo", "_score", "best_round", "promoted")}


@contextmanager
def event_log(folder: RunFolder) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Gives a function that adds a round. Rounds from before there were events come first."""
    if not find_spec("tensorboardX"):
        yield lambda _: None
        return
    # Its `SummaryWriter` writes on a thread, and waits for ever once a full disk has ended that.
    from tensorboardX.event_file_writer import EventsWriter
    from tensorboardX.proto import event_pb2

    def add(row: dict[str, Any]) -> None:
        event = event_pb2.Event(wall_time=time.time(), step=row["round"])  # pyright: ignore[reportAttributeAccessIssue]
        for name, figure in row.items():
            if isinstance(figure, int | float) and name != "round":
                group = next((g for g, ends in GROUPS.items() if name.endswith(ends)), "run")
                event.summary.value.add(tag=f"{group}/{name}", simple_value=figure)
        writer.write_event(event)

    def add_now(row: dict[str, Any]) -> None:
        add(row)
        writer.flush()

    folder.events.mkdir(exist_ok=True)
    earlier = len(list(folder.events.glob("events.out.*")))
    with closing(EventsWriter(str(folder.events.resolve() / "events"), f".{earlier}")) as writer:
        for row in () if earlier else folder.read_metrics():
            add(row)
        yield add_now
