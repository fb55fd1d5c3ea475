from support.benchmarks import rows_of

from plyzero.models.catalogue import SHIPPED_FOLDER

TWO_BLUNDERS = "(;GM[1]SZ[9]KM[7];B[ee];W[aa];B[ia];W[cf])"


def test_a_network_confirms_its_own_worst_moves_and_its_answers_are_kept(tmp_path):
    (game := tmp_path / "corners.sgf").write_text(TWO_BLUNDERS)
    answers = tmp_path / "answers.jsonl"
    words = ("go-reviews", SHIPPED_FOLDER / "go.safetensors", game, "-s", 16, "--answers", answers)
    row, total = rows_of(*words)
    assert row[0] == "corners" and row[1].startswith("-") and int(row[3].split()[0]) >= 2
    assert "move 2:" in row[4] and total[1] == f"At most {row[1]}"
    kept = answers.read_text()
    assert rows_of(*words)[0][3] == row[3] and answers.read_text() == kept
