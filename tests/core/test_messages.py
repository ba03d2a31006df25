"""Below the command line, a message names an option with `Argument`, which each face spells."""

import ast
import re

import pytest
from helpers import ROOT

PACKAGE = ROOT / "connectgen"
COMMANDS = "|".join(path.stem for path in (PACKAGE / "cli/commands").glob("[a-z]*.py"))
FLAG = re.compile(r"(?<![\w-])--[a-z]")
# Advice to run a command, such as "finish it with export --resume", is true in Python too.
# So is advice that gives both spellings.
COMMAND_LINE = re.compile(rf"\b(?:{COMMANDS}) --|\bconnectgen (?:{COMMANDS})\b| in Python\b")
# What writes or reads command lines, cards or `--help`, by its file or its function.
NO_MESSAGES = {
    "card_commands.py",
    "_net_command",
    "_core_minutes",
    "install_hint",
    "hub_advice",
    "_option",
}


def texts_in(node):
    """Yield each string below a node, with an f-string as one, but no docstring."""
    name = node.func.id if isinstance(getattr(node, "func", None), ast.Name) else None
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or getattr(node, "name", name) in NO_MESSAGES:
        return
    if isinstance(node, ast.JoinedStr):
        yield ast.unparse(node)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def spelled_flags(source):
    texts = texts_in(ast.parse(source))
    return [text for text in texts if FLAG.search(text) and not COMMAND_LINE.search(text)]


def test_no_message_below_the_command_line_spells_a_flag():
    found = {
        str(path.relative_to(PACKAGE)): texts
        for path in PACKAGE.rglob("*.py")
        if PACKAGE / "cli" not in path.parents and path.name not in NO_MESSAGES
        if (texts := spelled_flags(path.read_text(encoding="utf-8")))
    }
    assert found == {}


@pytest.mark.parametrize(
    "source",
    [
        'raise UsageError("give --game")',
        'log.info(f"use --opening {plies}")',
        'def advice():\n    return "raise --minutes"',
        'require_extra("distributed", "cluster", "--cluster")',
    ],
)
def test_a_spelled_flag_would_be_found(source):
    assert spelled_flags(source)
