import io
import json

import chess.pgn
from chess.engine import Cp, Mate
from support import call_plyzero

from plyzero.engine.analysis.chess_review import annotated_pgn
from plyzero.engine.analysis.costs import Finding, Threshold
from plyzero.engine.analysis.review import Review
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.records.chess import pgn

FOOLS_MATE = '[White "Zoë"]\n\n1. f3 {mine [%clk 0:01:00]} (1. e4 {sound}) e5 2. g4 Qh4# 0-1'


def test_losses_get_the_usual_marks_unless_the_user_has_judged():
    (record,) = pgn.games("1. a3 a6 2. b3 b6! {[%eval 9.99] bold} 3. c3 *")
    findings = [Finding(rate) for rate in (0.5, 0.44, 0.55, 0.3, 0.75, 0.75)]
    text = annotated_pgn(Review(record, LiveGame.of_record(record), findings), Threshold())
    nodes = list(chess.pgn.read_game(io.StringIO(text)).mainline())
    assert [node.nags for node in nodes] == [{6}, {2}, {4}, {1}, set()]
    assert nodes[3].eval().white() == Cp(89)
    assert "(earlier eval: 9.99) bold" in " ".join(text.split())


def test_a_summary_for_people_names_the_winners_colour(tmp_path):
    (path := tmp_path / "game.pgn").write_text(FOOLS_MATE, encoding="utf-8")
    words = ("convert", path, tmp_path / "game.sgf", "--force")
    assert "black_wins 1 white_wins 0" in " ".join(call_plyzero(*words).stdout.split())
    assert json.loads(call_plyzero(*words, "--json").stdout)["black_wins"] == 0


def test_a_pgn_is_reviewed_as_pgn_with_white_first(tmp_path):
    (path := tmp_path / "game.pgn").write_text(FOOLS_MATE, encoding="utf-8")
    words = ("analyze", path, "--simulations", "30", "--out", tmp_path, "--force")
    assert "Zoë against Black" in call_plyzero(*words).stdout
    (figures,) = json.loads(call_plyzero(*words, "--json").stdout)["files"]
    assert figures["games"][0]["players"] == {"white": "Zoë", "black": ""}
    assert figures["games"][0]["black"] == "Zoë" and figures["pgn"].endswith("game.review.pgn")
    text = (tmp_path / "game.review.pgn").read_text(encoding="utf-8")
    game = chess.pgn.read_game(io.StringIO(text))
    first, reply, blunder, mate = game.mainline()
    assert not game.errors and (game.headers["White"], game.headers["Result"]) == ("Zoë", "0-1")
    assert first.clock() == 60 and "mine" in text and "{sound}" in text
    assert blunder.nags == {4} and len(reply.variations) == 2
    assert blunder.eval().white() == Mate(-1) and mate.eval() is None
    notes = (tmp_path / "game.review.sgf").read_text(encoding="utf-8")
    assert "White's win rate" in notes and "Black's win rate" not in notes
