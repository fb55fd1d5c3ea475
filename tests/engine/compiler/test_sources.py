import pytest

from plyzero.engine.compiler.sources import Sources

FILES = {
    "games/__init__": "from .core import Game as Base\nfrom .go import Go\nGAMES = [Go]",
    "games/core": "from .limits import SIDE",
    "games/limits": "SIDE = 19",
    "games/go": "from .core import Game",
    "search": "from .games import Base\ndef run():\n    from . import late",
    "late": "from . import search",
    "menu": "from .games import GAMES",
}


@pytest.mark.parametrize(
    ("edited", "outdated"),
    [
        ("games/limits", {"search", "late", "menu", "games.go"}),
        ("games/__init__", {"search", "late", "menu"}),
        ("games/go", {"menu", "games.go"}),
        ("late", {"search", "late"}),
        ("menu", {"menu"}),
    ],
)
def test_an_edit_outdates_just_the_modules_that_can_reach_it(tmp_path, edited, outdated):
    def digests(files):
        (tmp_path / "engine/games").mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / f"engine/{name}.py").write_text(text)
        sources = Sources(tmp_path)
        names = ("search", "late", "menu", "games.go")
        return {name: sources.digest_of([f"plyzero.engine.{name}"]) for name in names}

    before, after = digests(FILES), digests(FILES | {edited: FILES[edited] + "\nMORE = 1"})
    assert {name for name in before if before[name] != after[name]} == outdated
