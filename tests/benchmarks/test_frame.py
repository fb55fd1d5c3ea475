import click
import pytest

from benchmarks import swap
from benchmarks.__main__ import benchmarks
from benchmarks.shared import peers
from benchmarks.shared.engines import Engine
from benchmarks.shared.tables import Table


def test_a_table_is_markdown(capsys):
    table = Table("Name", "Count", "Rate", "Note")
    table.row("one", 12_345, 12_345.6)
    table.row(None, 0, 0.012345, "x")
    assert capsys.readouterr().out.splitlines()[1:] == [
        "| Name | Count | Rate | Note |",
        "|---|---|---|---|",
        "| one | 12,345 | 12,300 | |",
        "| | 0 | 0.0123 | x |",
    ]


def test_a_peer_that_fails_is_one_line(monkeypatch):
    def start_none():
        Engine(["/no/such/peer"])

    monkeypatch.setattr(swap, "main", click.Command("swap", callback=start_none))
    with pytest.raises(click.ClickException, match="a program failed: cannot start /no/such/peer"):
        benchmarks.main(["swap"], standalone_mode=False)


def test_a_missing_peer_is_skipped_and_a_mistyped_one_refused(monkeypatch, tmp_path, capsys):
    @click.command()
    @peers.programs("mohex")
    def main(mohex):
        return peers.at_hand("the match", mohex=mohex)

    monkeypatch.setenv("PATH", str(tmp_path))
    assert main.main([], standalone_mode=False) is False
    assert capsys.readouterr().err == "Skipped for want of --mohex: the match\n"
    with pytest.raises(click.BadParameter, match="mohax is no program"):
        main.main(["--mohex", "mohax"], standalone_mode=False)
    (tmp_path / "mohex").touch(0o755)
    assert main.main([], standalone_mode=False) is True
