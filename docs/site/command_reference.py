"""The directive `commands`, which sets out the `--help` of every command."""

import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import typer
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from connectgen.cli.app import program

VERBATIM = "\b\n"  # in a command's help, begins a paragraph whose lines are kept


class Tables:
    """Stands in for typer's formatter, and writes each group of options as a table."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    @contextmanager
    def section(self, heading: str) -> Iterator[None]:
        """Begin a table."""
        self.lines += [f".. rubric:: {heading}", "", ".. list-table::", "   :class: options", ""]
        yield
        self.lines.append("")

    def write_dl(self, rows: Iterable[tuple[str, str]]) -> None:
        """Write a row for each option and its help."""
        for option, words in rows:
            self.lines += [f"   * - ``{option}``", f"     - {escaped(words)}"]


def escaped(text: str) -> str:
    """Return plain text as one line of reStructuredText that reads the same."""
    return re.sub(r"([^\w\s]|_)", r"\\\1", " ".join(text.split()))


def description(command: Any) -> Iterator[str]:
    """Yield the lines of a command's own help, with its examples as code."""
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith(VERBATIM):
            kept = paragraph.removeprefix(VERBATIM).splitlines()
            yield from [".. code-block:: text", ""]
            yield from (f"   {line}" for line in kept)
        else:
            yield escaped(paragraph)
        yield ""


def sections(group: Any, parent: typer.Context) -> Iterator[str]:
    """Yield the lines of a section for each command in a group, and in the groups inside it."""
    for name, command in group.commands.items():
        context = typer.Context(command, parent, info_name=name, **command.context_settings)
        if hasattr(command, "commands"):
            yield from sections(command, context)
            continue
        title = context.command_path.removeprefix("connectgen ")
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield from [title, "-" * len(title), "", f"``{usage}``", ""]
        yield from description(command)
        tables = Tables()
        command.format_options(context, tables)
        yield from tables.lines


class Commands(SphinxDirective):
    """A section for each command."""

    def run(self) -> list[nodes.Node]:
        """Ask the program for its commands, and parse what they say."""
        top = typer.main.get_command(program())
        context = typer.Context(top, info_name="connectgen", **top.context_settings)
        text = "\n".join(sections(top, context))
        return self.parse_text_to_nodes(text, allow_section_headings=True)


def setup(app: Sphinx) -> None:
    """Register this extension."""
    app.add_directive("commands", Commands)
