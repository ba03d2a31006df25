"""The manual's site, which needs the `docs` extra."""

import html
import inspect
import re
import subprocess
import sys

import pytest
import typer
from helpers import ROOT

import connectgen
from connectgen.cli.app import program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("myst_parser")
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "sphinx", "-q", "-c", ROOT / "docs/site", ROOT, folder]
    subprocess.run(build, check=True)
    return folder


def squeezed(text):
    return re.sub(r"[\s`\b]", "", text)


def text_of(page):
    return squeezed(html.unescape(re.sub(r"<[^>]*>", "", page.read_text(encoding="utf-8"))))


def public_docstrings():
    for name in set(connectgen.__all__) - {"__version__"}:
        public = getattr(connectgen, name)
        yield inspect.getdoc(public)
        if inspect.isclass(public):
            for key, member in vars(public).items():
                if not key.startswith("_"):
                    yield inspect.getdoc(member)


def commands_in(group):
    for command in group.commands.values():
        if hasattr(command, "commands"):
            yield from commands_in(command)
        else:
            yield command


def test_the_python_reference_has_every_line_of_the_docstrings(site):
    page = text_of(site / "docs/site/python.html")
    lines = "\n".join(public_docstrings()).splitlines()
    # The site draws its own headings, and its own mark after an argument's name.
    prose = [re.sub(r"^ *\**\w+:( |$)", "", line) for line in lines]
    assert len(prose) > 500
    assert [line for line in prose if squeezed(line) not in page] == []


def test_the_command_reference_has_all_of_the_help(site):
    page = text_of(site / "docs/site/commands.html")
    helps = []
    for command in commands_in(typer.main.get_command(program())):
        context = typer.Context(command)
        records = [parameter.get_help_record(context) for parameter in command.params]
        helps += [command.help, *("".join(record) for record in records if record)]
    assert len(helps) > 300
    assert [text for text in helps if squeezed(text) not in page] == []


def test_the_site_loads_nothing_from_elsewhere(site):
    remote = r"""(?:src=|<link[^>]*href=|url\(|@import |from )["']?(?:https?:)?//\S+"""
    files = [path for path in site.rglob("*") if path.suffix in (".html", ".css", ".js")]
    assert site / "index.html" in files
    assert [url for path in files for url in re.findall(remote, path.read_text("utf-8"))] == []
