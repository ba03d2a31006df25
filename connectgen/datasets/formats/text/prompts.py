"""The words of a prompt: a template, and what takes the place of each name in it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError, log
from connectgen.core.rows import Rows
from connectgen.core.text_files import read_text
from connectgen.datasets.formats.text.spelling import NO_WORD, Phrase, Text
from connectgen.games.playing.cells import name_table
from connectgen.games.spec import MAX_SIDE, Rules

FIELDS = ("rules", "board", "moves", "last", "side", "legal")
_FIELD = re.compile(rf"\{{({'|'.join(FIELDS)})\}}")
MAX_TEMPLATE_BYTES = 64 << 10


def read_template(path: Path) -> str:
    template = read_text(path, "the template", MAX_TEMPLATE_BYTES, UsageError)
    if not {"board", "moves"} & {*_FIELD.findall(template)}:
        raise UsageError(f"{path} has neither {{board}} nor {{moves}}, so it shows no position")
    for other in re.findall(r"(?<![\w\\])\{\w+\}", _FIELD.sub("", template))[:1]:
        log.warning(
            "%s stays as it is in %s: only {%s} are filled", other, path, "}, {".join(FIELDS)
        )
    return template


def usual_template(rules: Rules, question: str) -> str:
    """It lists the legal moves, unless there are many and they are just the empty cells."""
    last = "" if rules.takes_boards else "The last move was: {last}\n"
    if rules.takes_boards and rules.branching > 20 and not rules.has_pass:
        legal = ""
        answer = f"Answer with an empty cell alone: {rules.how_to_write()}."
    else:
        legal = "The legal moves are: {legal}\n"
        answer = "Answer with one legal move alone."
    return f"{{rules}}\n\n{{board}}\n\n{last}{legal}{{side}} is to move. {question} {answer}\n"


def prompt(rules: Rules, template: str, rows: Rows) -> Text:
    """Any other braces in the template stay as they are."""
    parts = _FIELD.split(template)
    return [_field(rules, part, rows) if nth & 1 else part for nth, part in enumerate(parts)]


def _field(rules: Rules, name: str, rows: Rows) -> Phrase:
    side = rows["ply"] & 1
    plies = rows["ply"]
    match name:
        case "rules":
            return _summaries(rules, rows)
        case "board":
            stones = rows["board"].reshape(len(side), rules.cells)
            return board(rules, np.where(side[:, None], -stones, stones))
        case "moves":
            return Phrase(name_table(rules), rows["history"][:, : plies.max(initial=0)], " ")
        case "last":
            last = rows["history"][np.arange(len(plies)), plies - 1]
            return Phrase(
                [*name_table(rules), "none"], np.where(plies, last, rules.cells + 1)[:, None]
            )
        case "side":
            return Phrase("XO", side[:, None])
    return listed(rules, rows["legal"], " ")


def _summaries(rules: Rules, rows: Rows) -> Phrase:
    """Each by its own game's options."""
    if not rules.varying:
        return Phrase([rules.summary()], np.zeros((len(rows["ply"]), 1), np.int32))
    own = np.array([rows[name] for name in rules.varying])
    kinds, codes = np.unique(own, axis=1, return_inverse=True)
    options = ({n: float(f"{v:g}") for n, v in zip(rules.varying, k, strict=True)} for k in kinds.T)
    words = [replace(rules, **each).summary() for each in options]  # type: ignore[arg-type]
    return Phrase(words, codes.reshape(-1, 1))


@lru_cache(maxsize=16)
def in_order(rules: Rules) -> Array:
    """The cells, with those of one name together, so that columns are listed from the left."""
    return np.argsort([name_table(rules).index(name) for name in name_table(rules)], kind="stable")


def listed(rules: Rules, flags: Array, between: str) -> Phrase:
    """The names of the cells that are flagged in each row."""
    order = in_order(rules).astype(np.int16)
    return Phrase(
        name_table(rules), (order + 1) * flags.take(order, axis=1) + np.int16(NO_WORD), between
    )


def board(rules: Rules, stones: Array) -> Phrase:
    """From rows of stones, +1 for X. In a game that has no axes, an empty cell shows its name."""
    return Phrase(_board_words(rules), stones + (3 * np.arange(rules.cells, dtype=np.int16) + 1))


@lru_cache(maxsize=16)
def _board_words(rules: Rules) -> list[str]:
    """For each cell, all since the cell before, and then an O, an empty cell or an X."""
    across, down = rules.axes() or ([], [""] * rules.rows)
    width = max(map(len, across or name_table(rules)[:-1]))
    width += rules.slanted * (2 + ~width % 2)  # so that half a cell is a whole number of spaces
    margin = max(map(len, down))
    box = rules.box_side or MAX_SIDE

    def label(text: str) -> str:
        return text.rjust(margin) + " " * bool(margin)

    def leads() -> Iterator[str]:
        heading = f"{label('')}{' '.join(each.rjust(width) for each in across)}\n" * bool(across)
        for b, name in enumerate(down):
            gap = heading if b == 0 else "\n\n" if b % box == 0 else "\n"
            yield gap + " " * (rules.slanted * b * (width + 1) // 2) + label(name)
            yield from (" | " if a % box == 0 else " " for a in range(1, rules.columns))

    return [
        lead + mark.rjust(width)
        for lead, name in zip(leads(), name_table(rules), strict=False)
        for mark in ("O", "." if across else name, "X")
    ]
