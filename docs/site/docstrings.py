"""Keeping the colons in the docstrings' prose.

Napoleon reads "Who is to move: 0 for X" as a type and a description, where it opens a property or
a `Returns:` section. These docstrings name no types, so such colons are hidden while it reads.
"""

from typing import Any

from sphinx.application import Sphinx

STAND_IN = "\N{MODIFIER LETTER COLON}"
NAPOLEONS_PRIORITY = 500


def hide_colons(
    app: Sphinx, kind: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Replace the colons in the first line of a docstring, and in that of its `Returns:`."""
    for number, line in enumerate(lines):
        if number == 0 or lines[number - 1] in ("Returns:", "Yields:"):
            lines[number] = line.replace(":", STAND_IN)


def show_colons(
    app: Sphinx, kind: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    """Put the colons back."""
    lines[:] = [line.replace(STAND_IN, ":") for line in lines]


def setup(app: Sphinx) -> None:
    """Register this extension."""
    app.connect("autodoc-process-docstring", hide_colons, priority=NAPOLEONS_PRIORITY - 1)
    app.connect("autodoc-process-docstring", show_colons, priority=NAPOLEONS_PRIORITY + 1)
