import gzip
import io
import tracemalloc
from pathlib import Path

import jax
import numpy as np
import pytest
from support import katago, position_of
from support.katago import differences, random_network, raw_outputs, running_katago

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.errors import InputError
from plyzero.engine.games import Go, Gomoku, Hex
from plyzero.engine.games.go.rule_sets import RULE_SETS, Compensation, Ko, Rules, rules_named
from plyzero.engine.position import Position
from plyzero.engine.search.forecast import forecast_of
from plyzero.engine.support import batches
from plyzero.models.backends.xla import Execution
from plyzero.models.catalogue import load_evaluator, load_model, load_weights
from plyzero.models.katago import evaluator as evaluators
from plyzero.models.katago import reader
from plyzero.models.katago.words import Words
from plyzero.models.layers import Dense
from plyzero.protocol.gtp.raw_nn import raw_nn_text
from plyzero.selfplay.play.openings import draw_openings

needs_katago = pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")
BOARD = Go(9, 9)
CHECKED = ("whiteWin", "whiteLoss", "noResult", "whiteLead", "policy", "policyPass")
# KataGo prints a lead to three places, so two that agree may still differ by one in the last.
TOLERANCE = 1.001e-3


@pytest.fixture
def file_of(tmp_path):
    def write(content, name="network.bin.gz"):
        (tmp_path / name).write_bytes(content)
        return str(tmp_path / name)

    return write


TAXES_AND_BUTTONS = (
    "stone-scoring",
    "ancient-territory",
    "koSIMPLEscoreTERRITORYtaxNONEsui0",
    "koPOSITIONALscoreAREAtaxSEKIsui0button1",
)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with running_katago(katago.SMALLEST, tmp_path_factory.mktemp("katago")) as program:
        yield program, load_evaluator(str(katago.SMALLEST), BOARD)


def compare_a_game(program, evaluator, position, moves, every=1, keys=(*CHECKED, "whiteOwnership")):
    """Both sides play by the network's policy, with some stray moves and passes."""
    game, random, compared = position.game, np.random.default_rng(0), []
    program.send(f"rectangular_boardsize {game.width} {game.height}")
    program.send("clear_board")
    program.send(f"komi {position.komi}")
    for colour, action in position.moves:
        program.send(f"play {'bw'[colour]} {position.format(action)}")
    for _ in range(moves):
        symmetry = random.integers(8)
        ours = raw_outputs(raw_nn_text(position, evaluator, symmetry))
        if position.ply % every == 0 or position.state.kos.any():
            found = differences(ours, raw_outputs(program.send(f"kata-raw-nn {symmetry}")))
            assert max(found[key] for key in keys) <= TOLERANCE, (found, game.draw(position.state))
            compared.append(position)
        if position.is_over:
            break
        weights = np.nan_to_num(np.append(ours["policy"], ours["policyPass"] + 0.02) + 3e-4)
        weights[-1] *= position.last_action != game.pass_action or position.ply > game.cells
        action = random.choice(game.num_actions, p=weights / weights.sum())
        program.send(f"play {position.mover_name} {position.format(action)}")
        position = position.play(action)
    return compared


@needs_katago
def test_outputs_agree_with_katago_on_every_kind_of_board(real):
    real[0].send("kata-set-rules tromp-taylor")
    real[0].send("kata-set-rule suicide false")
    games = [(BOARD, 7.0, 1), (Go(11, 7), -3.5, 2), (Go(13, 13), 6.5, 4), (Go(19, 19), 7.5, 8)]
    compared = [
        position
        for game, komi, every in games
        for position in compare_a_game(*real, Position.start(game, komi), game.max_moves, every)
    ]
    assert len(compared) >= 200
    assert sum(position.state.kos[0] != 0 for position in compared) >= 3
    assert sum(position.state.passes > 0 for position in compared) >= 3


@needs_katago
@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("japanese", RULE_SETS["japanese"]),
        ("aga", Rules(Ko.SITUATIONAL, compensation=Compensation.N_MINUS_1)),
        ("new-zealand", Rules(Ko.SITUATIONAL, suicide=True)),
        *((name, rules_named(name)) for name in TAXES_AND_BUTTONS),
    ],
)
def test_outputs_agree_with_katago_under_other_rules_with_a_handicap(real, name, rules):
    real[0].send(f"kata-set-rules {name}")
    real[0].send("kata-set-rule friendlyPassOk false")
    start = position_of(BOARD, "C3 G7", "G3").with_komi(6.5).with_rules(rules)
    assert len(compare_a_game(*real, start, 70)) == 70


@needs_katago
def test_outputs_agree_with_katago_around_the_button(real):
    real[0].send("kata-set-rules aga-button")
    real[0].send("kata-set-rule friendlyPassOk false")
    position = Position.start(BOARD, 7.0).with_rules(rules_named("aga-button"))
    for move in ("E5", "C3", "pass", "pass", "G3", "pass", "C7"):
        position = position.play_text(move)
        assert compare_a_game(*real, position, 1) == [position] and not position.is_over


@needs_katago
@pytest.mark.parametrize(("version", "binary"), [(9, False), (11, True), (15, True), (16, True)])
def test_every_block_and_version_agrees_with_katago(file_of, tmp_path, version, binary):
    path = file_of(random_network(version, binary), f"net.{'bin' if binary else 'txt'}.gz")
    keys = (*CHECKED, "whiteOwnership", "varTimeLeft", "shorttermScoreError")
    with running_katago(path, tmp_path) as program:
        start = Position.start(BOARD)
        assert len(compare_a_game(program, load_evaluator(path, BOARD), start, 8, keys=keys)) == 8


@needs_katago
def test_the_search_has_integers_that_keep_the_win_rate_and_floats_wait_until_asked_for():
    evaluator = load_evaluator(str(katago.SMALLEST), BOARD)
    assert evaluator.execution.precision == "int16" and "forward" not in vars(evaluator.exact)
    states = draw_openings(Position.start(BOARD), 0, 60, 256, np.random.default_rng(0)).states
    rounded, exact = (evaluate(BOARD, each, states) for each in (evaluator, evaluator.exactly()))
    points = 50 * np.abs(rounded.value - exact.value)
    assert 0 < points.mean() < 0.5 and points.max() < 2


@compiled(static_argnums=0)
def evaluate(game, evaluator, states):
    return evaluator(game, states, jax.random.key(0))


@pytest.mark.parametrize(
    ("game", "activation", "cells"),
    [(Go(5, 5), "MISH", "A1 B2 C3 C2"), (Hex(4, 3), "SILU", "a1 b2 c3 c2")],
    ids=repr,
)
def test_the_native_pass_computes_what_xla_does(file_of, game, activation, cells):
    weights = load_weights(file_of(random_network(15, activation=activation)), game)
    line = [Position.start(game)]
    for cell in cells.split():
        line.append(line[-1].play_text(cell))
    states = batches.stack([position.state for position in line[1:]] * 2)
    expected = evaluate(game, weights.evaluator(Execution()), states)
    assert np.std(expected.value) > 1e-3
    for evaluator, error in (
        (weights.evaluator(), 1e-4),
        (weights.evaluator(Execution("convolution", "float16")), 0.03),
    ):
        found = evaluate(game, evaluator, states)
        for ours, theirs in zip(*map(jax.tree.leaves, (found, expected)), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=error)


def test_an_accelerator_gets_the_same_inputs_from_the_host(file_of, monkeypatch):
    game = Go(5, 5)
    evaluator = load_evaluator(file_of(random_network(15)), game)
    states = batches.stack([position_of(game, "A2 B3", "B2 A1").state] * 8)
    expected = jax.jit(lambda: evaluator.inputs(game, states))()
    monkeypatch.setattr(evaluators, "on_cpu", lambda: False)
    found = jax.jit(lambda: evaluator.inputs(game, states))()
    assert (found.planes >> 14 & 7).any()  # a ladder
    jax.tree.map(np.testing.assert_array_equal, found, expected)


def test_hex_is_seen_transposed_by_white(file_of):
    game = Hex(4, 4)
    evaluator = load_evaluator(file_of(random_network(15)), game)
    # With its one global input silenced, the network cannot tell the colours apart.
    weights = load_weights(file_of(random_network(15)), game)
    scalars = next(each for each in weights.contents.network.layers() if isinstance(each, Dense))
    weights.contents.params[scalars.name]["kernel"][:] = 0
    positions = (position_of(game, "a2", "c1"), position_of(game, "a3", "b1", to_play=1))
    black, white = (forecast_of(position, weights.evaluator()) for position in positions)
    np.testing.assert_allclose(black.logits.reshape(4, 4), white.logits.reshape(4, 4).T)
    assert forecast_of(positions[1], evaluator).win != white.win


def edited(old, new):
    return gzip.compress(gzip.decompress(random_network(15)).replace(old, new, 1))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "ends too soon"),
        (lambda: random_network(15)[:-2000], "ends too soon"),
        (lambda: random_network(15)[:-8] + bytes(8), "CRC check failed"),
        (lambda: gzip.compress(gzip.decompress(random_network(9, False))[:-900]), "ends too soon"),
        (lambda: random_network(15) * 2, "more after the network's end"),
        (lambda: gzip.compress(b"(;GM[1] SZ[19])"), "is not a KataGo network"),
        (lambda: random_network(3), "model version 3; plyzero reads 8 to"),
        (lambda: edited(b"\n15\n", b"\n99\n"), "model version 99"),
        (lambda: edited(b"\n22\n19\n", b"\n22\n39\n"), "global inputs must be 19, not '39'"),
        (lambda: edited(b"150\n0\n", b"150\n2\n"), "metadata version must be from 0 to 1"),
        (lambda: edited(b"gpool_block", b"magic_block"), "block that plyzero cannot.*magic_block"),
        (lambda: random_network(15, activation="GELU"), "activation .*GELU"),
        (lambda: edited(b"trunk\n3\n40", b"trunk\n3\n9999999"), "channels must be from 1 to 4096"),
        (lambda: edited(b"trunk\n3", b"trunk\n5000"), "blocks must be from 1 to 1000"),
        (lambda: edited(b"3\n3\n12\n40", b"3\n3\n11\n40"), "channels must be 12, not '11'"),
        (lambda: edited(b"0.001", b"nan"), "not finite"),
        (lambda: edited(b"0.001", b"1e39"), "not finite"),
        (lambda: edited(b"0.001", b"1" * 10**6), "a word is far too long"),
        (lambda: edited(b"random", b"hex27x3"), r"network of hex \(hex27x3\), not of go"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(file_of, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load_evaluator(file_of(content()), BOARD)
    assert "network.bin.gz" in str(refusal.value) and "\n" not in str(refusal.value)


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_small_file_of_one_huge_line_is_refused_at_its_first_words(file_of):
    path = Path(file_of(gzip.compress(b"10 " * 10**7, 1), "bomb.txt.gz"))

    def refuse():
        with pytest.raises(InputError, match="input planes must be 22"):
            reader.read_network(path)

    assert peak_bytes(refuse) < 5e6


def test_text_takes_no_more_memory_than_its_weights_and_reads_as_binary_does():
    numbers = np.random.default_rng(0).normal(size=500_000).astype(np.float32)
    text = " ".join(map(str, numbers)).encode() + b"\r\n@BIN@" + numbers[:3].tobytes()
    words, read = Words(io.BufferedReader(io.BytesIO(text))), []
    assert peak_bytes(lambda: read.append(words.array(numbers.size))) < 8 * numbers.size
    assert np.array_equal(read[0], numbers) and np.array_equal(words.array(3), numbers[:3])


@pytest.mark.parametrize("title", ["g170-b6c96-s175395328", "g170e-b10c128", "kata1-b18c384nbt"])
def test_a_network_of_katagos_go_runs_is_refused_for_hex(file_of, title):
    path = file_of(edited(b"random", title.encode()), "hex.bin.gz")
    with pytest.raises(InputError, match=f"network of go .{title}., not of hex"):
        load_weights(path, Hex(4, 4))
    assert title in load_weights(path, BOARD).describe()


def test_a_guessed_game_is_named(file_of, caplog):
    caplog.set_level("INFO")
    load_weights(file_of(random_network(15)), Hex(4, 4))
    assert "taking network.bin.gz for a network of hex" in caplog.text


def test_a_network_too_large_for_the_machine_is_refused_after_its_first_block(file_of, monkeypatch):
    monkeypatch.setattr(reader, "device_bytes", lambda: 10**8)
    with pytest.raises(InputError, match=r"needs about 0\.\d GB of memory"):
        load_evaluator(file_of(edited(b"trunk\n3", b"trunk\n1000")), BOARD)


def test_an_unpacked_file_loads_but_not_for_another_game_or_to_train(file_of):
    path = file_of(gzip.decompress(random_network(15)), "network.bin")
    assert load_weights(path, BOARD).describe().startswith("3 blocks of 40 channels; random")
    with pytest.raises(InputError, match="play go or hex, not gomoku"):
        load_evaluator(path, Gomoku(9, 9))
    with pytest.raises(InputError, match="is a katago network"):
        load_model(path, BOARD)


def test_a_transformer_gives_what_katagos_development_version_does(file_of):
    """No release of KataGo in conda-forge reads version 17, so its answers are noted here."""
    position = Position.start(Go(5, 5)).play_text("B2").play_text("C4")
    evaluator = load_evaluator(file_of(random_network(17)), position.game)
    found = raw_outputs(raw_nn_text(position, evaluator, 0))
    assert found["whiteWin"] == pytest.approx(0.289308, abs=1e-4)
    top_row = [0.6028266, 0.7191944, 0.6474049, 0.7614853, 0.7971962]
    assert found["whiteOwnership"][:5] == pytest.approx(top_row, abs=1e-4)
