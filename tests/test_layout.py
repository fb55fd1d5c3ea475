import ast
import tomllib

import pytest
from support import ROOT

LAYERS = ["engine", "models", "selfplay", "protocol", "cli"]
ENGINE_ROOMS = [
    *("version", "errors", "support", "compiler", "runtime", "settings", "games", "position"),
    *("search", "solver", "records", "analysis", "play"),
]


def modules_imported_by(path):
    """Each as the parts of its name, without the leading `plyzero` of a relative import."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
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
