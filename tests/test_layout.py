import ast
import re
import tomllib

import pytest
from support import ROOT

from plyzero.engine import games

LAYERS = ["engine", "models", "selfplay", "protocol", "cli"]
ENGINE_ROOMS = [
    *("version", "errors", "support", "compiler", "runtime", "settings", "games", "position"),
    *("search", "solver", "records", "scoring", "play", "analysis"),
]

# A module may know a game if the game's folder is a word of its path, or if one of these is.
WORDS_FOR = {"uci": {"chess"}, "usi": {"shogi"}, "gomocup": {"gomoku"}}
REGISTRIES = ["engine/games/__init__.py", "engine/solver/theorems.py"]
FOLDER_BY_NAME = {name: rules.__module__.split(".")[3] for name, rules in games.GAMES.items()}
FOLDER_BY_CLASS = {rules.__name__: FOLDER_BY_NAME[name] for name, rules in games.GAMES.items()}
HOLDS_A_NAME = re.compile(r"(^|[._])(name|family|game|variant_of)$")


def modules_imported_by(path, source=None):
    """Each as the parts of its name, without the leading `plyzero` of a relative import."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(source or path.read_text())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = node.module.split(".") if node.module else ()
            yield from ((*base, *module, alias.name) for alias in node.names)


def imports_of(path):
    return {parts[0] for parts in modules_imported_by(path)}


@pytest.mark.parametrize("room", ENGINE_ROOMS)
def test_a_room_of_the_engine_imports_only_those_before_it(room):
    later = {("engine", name) for name in ENGINE_ROOMS[ENGINE_ROOMS.index(room) + 1 :]}
    paths = [*ROOT.glob(f"engine/{room}/**/*.py"), *ROOT.glob(f"engine/{room}.py")]
    assert paths
    for path in paths:
        assert not later & {parts[:2] for parts in modules_imported_by(path)}, path


def test_the_engine_has_no_other_rooms():
    found = {path.relative_to(ROOT / "engine").parts[0] for path in ROOT.glob("engine/**/*.py")}
    assert {name.removesuffix(".py") for name in found} == {"__init__", *ENGINE_ROOMS}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = {"plyzero", *LAYERS[LAYERS.index(layer) + 1 :]}
    forbidden |= {"flax", "optax"} if layer == "engine" else set()
    forbidden |= {"click", "rich"} if layer != "cli" else set()
    for path in (ROOT / layer).rglob("*.py"):
        assert not forbidden & set(imports_of(path)), path


def games_known_to(path, source):
    """The folders of those that it imports, or tests for by name."""
    for parts in modules_imported_by(path, source):
        if parts[:2] == ("engine", "games") and parts[2:]:
            yield from {FOLDER_BY_CLASS.get(parts[2], parts[2])} & {*FOLDER_BY_NAME.values()}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr=name) if name in FOLDER_BY_CLASS:
                yield FOLDER_BY_CLASS[name]
            case ast.Subscript(value=ast.Name(id="GAMES"), slice=key):
                yield from games_named_in([key])
            case ast.Compare(left=left, comparators=others):
                if any(HOLDS_A_NAME.search(ast.unparse(side)) for side in (left, *others)):
                    yield from games_named_in([left, *others])
            case ast.Match(subject=subject) if HOLDS_A_NAME.search(ast.unparse(subject)):
                yield from games_named_in(case.pattern for case in node.cases)


def games_named_in(nodes):
    texts = {getattr(inner, "value", None) for node in nodes for inner in ast.walk(node)}
    return {folder for name, folder in FOLDER_BY_NAME.items() if name in texts}


@pytest.mark.parametrize("layer", LAYERS)
def test_only_a_games_own_modules_know_it(layer):
    strangers = {}
    for path in (ROOT / layer).rglob("*.py"):
        words = set(re.split("[/_.]", name := path.relative_to(ROOT).as_posix()))
        own = words.union(*(WORDS_FOR.get(word, ()) for word in words))
        if name not in REGISTRIES and (known := set(games_known_to(path, path.read_text())) - own):
            strangers[name] = known
    assert not strangers


@pytest.mark.parametrize(
    "source",
    [
        "from ..games.go.rule_sets import Rules",
        "from ..games import go",
        "from ..games import Game, Go as Baduk",
        "isinstance(game, games.Go)",
        "isinstance(game, GAMES['go'])",
        "game.name == 'go'",
        "game.family not in ('go', 'snort')",
        "match game.name:\n case 'go': pass",
    ],
)
def test_each_way_to_know_a_game_is_noticed(source):
    assert set(games_known_to(ROOT / "engine/play/any.py", source)) == {"go"}


def test_a_part_is_asked_for_and_not_inferred():
    """Only networks and their targets have business with the ownership head."""
    for path in (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")):
        name, source = path.relative_to(ROOT).as_posix(), path.read_text()
        assert not re.search(r"\bis (not )?Game\.\w", source), name
        if not name.startswith(("engine/games/", "models/", "selfplay/learn/")):
            assert "encoding.ownership" not in source, name


def test_only_the_allow_list_readers_import_pickle():
    sources = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    assert sorted(path.name for path in sources if "pickle" in imports_of(path)) == [
        "object_arrays.py",
        "programs.py",
    ]


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [path.parent for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    assert set(listed) == {".".join(("plyzero", *path.relative_to(ROOT).parts)) for path in found}


def test_selfplay_has_only_rooms():
    assert [path.name for path in ROOT.glob("selfplay/*.py")] == ["__init__.py"]


def test_the_quick_tests_exist():
    listed = (ROOT / "tests/quick.txt").read_text().split()
    assert [name for name in listed if not (ROOT / "tests" / name).exists()] == []
