"""The examples in the manual run."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from populace.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    if "```" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^populace (.*)", code, re.MULTILINE):
            assert run(shlex.split(line, comments=True)) == 0


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("feature_selection", r"chosen: (.*) true: \1"),
        ("graph_colouring", "^0 clashes"),
        ("nk_landscape", r"auto: fitness 0\.7"),
    ],
)
def test_example_programs(name, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert re.search(printed, capsys.readouterr().out)
