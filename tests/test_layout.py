import ast
import tomllib

import pytest
from support import ROOT

LAYERS = ["engine", "models", "selfplay", "protocol", "cli"]


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield (*base, *(node.module or node.names[0].name).split("."))[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    forbidden = {"plyzero", *LAYERS[LAYERS.index(layer) + 1 :]}
    forbidden |= {"flax", "optax"} if layer == "engine" else set()
    forbidden |= {"click", "rich"} if layer != "cli" else set()
    for path in (ROOT / layer).rglob("*.py"):
        assert not forbidden & set(imports_of(path)), path


def test_only_the_allow_list_reader_imports_pickle():
    sources = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    assert [path.name for path in sources if "pickle" in imports_of(path)] == ["object_arrays.py"]


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [path.parent for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    assert set(listed) == {".".join(("plyzero", *path.relative_to(ROOT).parts)) for path in found}
