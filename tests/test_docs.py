"""The manual against the product."""

import importlib
import re
import runpy
import shlex

import click
import pytest
from support import ROOT

from plyzero.cli.main import plyzero
from plyzero.engine.support import limits, own_games, own_networks

PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
API = PAGES[ROOT / "docs" / "python.md"]


def commands_in(text):
    for block in re.findall(r"```sh\n(.*?)```", text.replace("\\\n", ""), re.DOTALL):
        yield from re.findall(r"^(?:.*\| )?(?:plyzero|\./engine\.sh)( .*|$)", block, re.MULTILINE)


def anchors_of(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for path, page in runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["PAGES"].items():
        assert PAGES[path] == page()


@pytest.mark.parametrize("line", sorted({c for text in PAGES.values() for c in commands_in(text)}))
def test_the_commands_parse(line, monkeypatch):
    monkeypatch.setattr(own_games, "_allowed", [])
    monkeypatch.setattr(own_networks, "_allowed", [])
    monkeypatch.setattr(click.Path, "convert", lambda _, value, *__: value)  # made by other steps
    words = shlex.split(line, comments=True)
    command = words and plyzero.get_command(None, words[0])
    context = (command or plyzero).make_context("plyzero", words[bool(command) :])
    assert context.params and not context.args and (command or not words or words[0][0] == "-")


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / name).resolve() if name else path
            assert target.exists() and (not anchor or anchor in anchors_of(PAGES[target])), (
                path,
                name,
                anchor,
            )
    assert all(
        f"(docs/{path.name})" in PAGES[ROOT / "README.md"] for path in ROOT.glob("docs/*.md")
    )


def test_the_limits_are_those_of_the_code():
    page = PAGES[ROOT / "docs" / "limits.md"]
    for name, limit in vars(limits).items():
        if isinstance(limit, int):
            assert (f"{limit >> 30} GiB" if name.endswith("FILE") else f"{limit:,}") in page


def test_the_public_names_exist():
    rows = re.findall(r"^\| `(plyzero\.[\w.]+)` \|(.*?)\|", API, re.MULTILINE)
    assert len(rows) > 5
    for module, names in rows:
        for name in re.findall(r"`(\w+)", names):
            assert hasattr(importlib.import_module(module), name), (module, name)


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", API, re.DOTALL)), {})
    single = r"[a-g][1-7] wins \d+% of the time\n\['d4', '[a-g][1-7]'\]\n"
    many, pure = r"([a-g][1-7] [+-][01]\.\d\d\n){3}", re.escape(f"(8,) (8, 65) {[31] * 8}\n")
    assert re.fullmatch(single + many + pure, capsys.readouterr().out)
