import re
import shutil
import sys

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from support import ROOT, SMALL_BOARD, TINY_RUN, call_plyzero, evaluate, figures_of, position_of

from plyzero.cli.main import plyzero
from plyzero.engine.compiler import programs
from plyzero.engine.errors import InputError
from plyzero.engine.games import Go, Hex, make_game
from plyzero.engine.support import batches, own_networks
from plyzero.models.catalogue import load_evaluator, load_model
from plyzero.models.own.computation import trial_in_play, trial_in_training
from plyzero.models.own.model import OwnArchitecture, random_model
from plyzero.models.resnet.losses import Examples
from plyzero.models.training import Trainer, TrainingConfig
from plyzero.selfplay.loop.config import LoopConfig, Stage
from plyzero.selfplay.loop.folder import RunFolder
from plyzero.selfplay.loop.schedule import Schedule

TOWER = f"{ROOT / 'examples' / 'network.py'}:Tower"
WHITE_TO_PLAY = position_of(SMALL_BOARD, "b1 c3", "a3", to_play=1)


@pytest.fixture(autouse=True)
def nothing_is_allowed(monkeypatch):
    monkeypatch.setattr(own_networks, "_allowed", [])
    monkeypatch.setattr(own_networks, "_registered", {})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "tiny.toml").write_text(TINY_RUN + "threshold = 0.0")
    words = ("--config", folder / "tiny.toml", "--network", TOWER, "--workers", 1, "--rounds", 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(own_networks, "_allowed", [])
        assert figures_of("loop", folder / "run", *words)["best_round"] == 3
    return folder / "run"


def test_the_example_learns_its_own_head_and_its_run_goes_on(run, tmp_path):
    folder = RunFolder(shutil.copytree(run, tmp_path / "run"))
    figures_of("loop", folder.path, "--network", TOWER, "--workers", 1, "--rounds", 2)
    first, *_, last = rows = folder.read_metrics()
    assert len(rows) == 5 and "q_loss" not in last
    assert 0 < last["length_loss"] < first["length_loss"] / 2
    model = load_model(str(folder.path), SMALL_BOARD)
    assert "weights in Tower(blocks=1, channels=8)" in model.describe()
    assert np.abs(model.params["batch_stats"]["BatchNorm_0"]["mean"]).max() > 0.01


def test_train_goes_on_from_its_weights_and_weighs_the_terms(run, tmp_path):
    def fitted(name, *flags):
        words = ("--network", TOWER, "--model", run, "--batch-size", 16, "--steps", 8, "--seed", 0)
        games = sorted((run / "replay").iterdir())
        figures = figures_of("train", *games, "--out", tmp_path / name, *words, *flags)
        return figures, load_model(str(tmp_path / name), SMALL_BOARD).params["params"]

    start = fitted("a", "--learning-rate", 0)[1]
    figures, weights = fitted("b", "--own-weight", 0, "--weight-decay", 0)
    moved = {
        name: np.abs(weights[name]["kernel"] - start[name]["kernel"]).max() > 1e-6
        for name in ("Dense_1", "Dense_2", "Dense_3")  # policy, value and length
    }
    assert list(moved.values()) == [True, True, False] and figures["length_loss"] > 0


def test_no_file_imports_its_class(run, monkeypatch):
    monkeypatch.delitem(sys.modules, "network")
    for words in (("loop", run, "--workers", 1), ("bench", "--model", run)):
        result = call_plyzero(*words)
        assert "only if you give --network MODULE:Tower" in result.stderr
        assert result.returncode == 1 and "damaged" not in result.stderr
    assert "network" not in sys.modules


def test_every_command_that_loads_weights_takes_the_class():
    commands = {name: plyzero.get_command(None, name) for name in plyzero.list_commands(None)}
    for name, command in (commands | {"": plyzero}).items():
        names = {option.name for option in command.params}
        assert ("network" in names) == ("model" in names or name in ("match", "tune")), name


def test_weights_that_do_not_fit_are_refused_with_the_reason(run, tmp_path):
    own_networks.allow(TOWER)
    evaluator, other = load_evaluator(str(run), Hex(5, 5)), Hex(5, 5)
    with pytest.raises(InputError, match=r"Tower are for 4x4.*cannot play 5x5"):
        evaluate(other, evaluator, batches.repeat(other.start(), 1))
    result = call_plyzero("loop", tmp_path / "a", "--model", "hex", "--network", TOWER)
    assert "has weights of plyzero's network, not of Tower" in result.stderr
    source = (ROOT / "examples" / "network.py").read_text().replace("Dense(64)", "Dense(65)")
    (tmp_path / "edited.py").write_text(source)
    own_networks.allow(f"{tmp_path / 'edited.py'}:Tower")
    with pytest.raises(InputError, match="two classes have that name"):
        load_model(str(run), SMALL_BOARD)
    own_networks._allowed.remove(TOWER)
    with pytest.raises(InputError, match=r"does not fit Tower .*Dense_0.* has the shape"):
        load_model(str(run), SMALL_BOARD)


class Convolutions(nnx.Module):
    def __init__(self, game, rngs, channels=8):
        self.layers = nnx.Sequential(
            nnx.Conv(game.encoding.input_planes, channels, (3, 3), rngs=rngs),
            nnx.BatchNorm(channels, momentum=0.5, rngs=rngs),
            nnx.relu,
            nnx.Dropout(0.1, rngs=rngs),
            nnx.Conv(channels, 2, (3, 3), rngs=rngs),
        )

    def __call__(self, planes):
        cells = self.layers(planes)
        return cells[..., :1], jnp.tanh(cells[..., 1].mean((1, 2)))


def test_an_nnx_module_learns_a_move_of_the_player_whose_board_is_transposed(tmp_path):
    model = random_model(SMALL_BOARD, OwnArchitecture.of(Convolutions), 0)
    policy, unknown = (np.arange(16) == 6).astype(np.float16), np.full(16, np.nan, np.float16)
    batch = batches.stack([Examples(WHITE_TO_PLAY.state, policy, np.float32(0.5), unknown)] * 16)
    trainer = Trainer(model, TrainingConfig(batch_size=16, learning_rate=0.02))
    trainer.train([(SMALL_BOARD, batch)] * 200, np.random.default_rng(0), progress=0)
    trainer.model().save(path := tmp_path / "own.safetensors")
    own_networks.register_network(Convolutions)
    found = evaluate(SMALL_BOARD, load_evaluator(str(path), Hex(9, 9)), batch.states)
    assert found.logits[0].argmax() == 6 and found.value[0] == pytest.approx(0.5, abs=0.1)
    assert np.ptp(found.value) < 1e-6  # no dropout in play


def test_only_weights_that_suit_every_board_climb_through_them():
    own_networks.allow(TOWER)
    tower = OwnArchitecture.of(own_networks.allowed_classes()[TOWER])

    def widths(architecture, **settings):
        schedule = Schedule.of(LoopConfig(boardsize="7", **settings), None, False, architecture)
        return [step.game.width for step in schedule.steps]

    assert widths(OwnArchitecture.of(Convolutions)) == [5, 7] and widths(tower) == [7]
    with pytest.raises(InputError, match="can have no stage on 5x5"):
        widths(tower, stages=(Stage(boardsize="5"),))
    with pytest.raises(InputError, match="cannot change its size"):
        widths(tower, stages=(Stage(blocks=1),))
    with pytest.raises(InputError, match="Convolutions takes no blocks"):
        widths(OwnArchitecture.of(Convolutions), stages=(Stage(blocks=1),))


def module_of(returned, terms=None, **keywords):
    class Faulty(nn.Module):
        num_actions: int

        @nn.compact
        def __call__(self, planes):
            policy = nn.Dense(self.num_actions, **keywords)(planes.reshape(len(planes), -1))
            return returned(policy, policy[:, 0])

    if terms:
        Faulty.loss_terms = lambda _, outputs, examples: terms(outputs)
    return Faulty


def heads(**others):
    return lambda p, v: {"policy": p, "value": v} | {name: f(p) for name, f in others.items()}


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (dict, "dict is not a subclass of flax.linen.Module"),
        (
            module_of(lambda p, v: p),
            r"\(policy, value\) or a dict .* not float32 of shape \[37, 16",
        ),
        (module_of(lambda p, v: (v, p)), r"'policy' on 4x4 must be .*\[37, 16\].* not .*\[37\]"),
        (module_of(lambda p, v: (p, p)), r"'value' on 4x4 must be .*\[37\].* not .*\[37, 16\]"),
        (module_of(lambda p, v: (p, v > 0)), "'value' .* must be floats .* not bool"),
        (module_of(lambda p, v: {"logits": p, "value": v}), "no 'policy'; its heads are: logits"),
        (module_of(heads(q=lambda p: p.T)), r"'q' .* not float32 of shape \[16, 37\]"),
        (module_of(heads(ownership=abs)), "the head 'ownership', but hex has none"),
        (module_of(heads(Q=abs)), "the head 'Q', but no method loss_terms"),
        (module_of(lambda p, v: p @ p), r"failed \(.*test_own_networks.py, line \d+\): TypeError"),
        (module_of(heads(), param_dtype=jnp.bfloat16), "params/Dense_0/bias in float32"),
        (module_of(heads(), lambda o: o["value"]), "loss_terms must return a dict"),
        (module_of(heads(), lambda o: {"a": o["policy"]}), r"term 'a' .* \[37\] or \[\]"),
        (module_of(heads(), lambda o: {"value": o["value"]}), "cannot call a term 'value'"),
        (module_of(heads(), lambda o: o["length"]), "KeyError: 'length'"),
    ],
)
def test_a_fault_is_named_before_anything_compiles(module, cause, monkeypatch):
    monkeypatch.setattr(programs, "obtain", lambda *_: pytest.fail("it compiled"))
    with pytest.raises(InputError, match=cause):
        random_model(SMALL_BOARD, OwnArchitecture.of(module), 0)


@pytest.mark.parametrize("game", [Hex(5, 3), Go(5, 5), make_game("gardner-chess")], ids=str)
def test_the_manuals_network_and_term_suit_any_game(game):
    page, names = (ROOT / "docs" / "own-network.md").read_text(encoding="utf-8"), {}
    exec(
        "import jax.numpy as jnp, optax\n"
        + "".join(re.findall(r"```python\n(.*?)```", page, re.S)[:2]),
        names,
    )

    class WithDraws(names["Perceptron"]):
        loss_terms = names["loss_terms"]

        def __call__(self, planes):
            policy, value = super().__call__(planes)
            owners = {"ownership": planes[..., 0]} if game.territory else {}
            return {"policy": policy, "value": value, "q": policy, "draw": value[:, 0]} | owners

    trial_in_training(network := OwnArchitecture.of(WithDraws).computation, game)
    trial = trial_in_play(network, game)
    assert (
        trial.has_ownership == bool(game.territory) and len(jax.tree.leaves(trial.variables)) == 6
    )
