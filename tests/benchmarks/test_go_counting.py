import pytest
from support import katago
from support.benchmarks import rows_of

from benchmarks.__main__ import benchmarks
from benchmarks.shared.tables import read_rows
from plyzero.cli.process import invoke


@pytest.mark.skipif(not katago.SMALLEST, reason="needs KataGo")
def test_drawn_boards_are_counted_and_a_wrong_row_is_a_miss(tmp_path, capsys):
    invoke(benchmarks, "benchmarks", ["go-life", str(katago.SMALLEST), "--boards", "6"])
    table = capsys.readouterr().out
    (path := tmp_path / "boards.tsv").write_text(table + "wrong\t9\tchinese\tE5\tC3\tA1\t\n")
    count = len(read_rows(path))
    ((name, _, right, _),) = rows_of("go-counting", path)
    assert count > 2 and name == "boards" and right.startswith(f"{count - 1} of {count} ")
