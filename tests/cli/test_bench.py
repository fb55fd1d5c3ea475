from support import SMALL_BOARD, figures_of, tiny_model

from plyzero.selfplay.bench.signature import signature


def test_bench_reports_the_device_and_its_rates(tmp_path):
    tiny_model().save(path := tmp_path / "tiny.safetensors")
    figures = figures_of("bench", "--boardsize", 4, "--model", path, "--seconds", 0.05)
    assert (figures["device"], figures["network"]) == ("cpu", "1 blocks of 8 channels")
    rates = ("network_evals", "train_positions", "search_evals", "search_sims", "selfplay_evals")
    assert all(figures[f"{name}_per_s"] > 0 for name in rates)
    assert figures["path"].startswith("tuned")
    assert figures["matmul_gflops"] > 0 < figures["network_gflops"]
    assert figures["signature"] == signature(SMALL_BOARD, tiny_model().evaluator())
    assert figures["signature"] != signature(SMALL_BOARD, tiny_model(1).evaluator())
