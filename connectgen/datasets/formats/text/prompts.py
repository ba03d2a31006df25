"""The words of a prompt for a language model.

A template is text with fields in braces, such as `{board}`. Filling it for many positions at once
gives a `spelling.Text`, with a phrase for each field.
"""

import re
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
from connectgen.games.playing.states import marked_cells
from connectgen.games.spec import MAX_SIDE, Rules

FIELDS = ("rules", "board", "moves", "last", "side", "legal")
_FIELD = re.compile(rf"\{{({'|'.join(FIELDS)})\}}")  # one of them in braces
_OTHER_FIELD = re.compile(r"(?<![\w\\])\{\w+\}")  # any name in braces, but not LaTeX's `\boxed{x}`
_MOST_LISTED = 20  # legal moves, where the board shows them anyway
MAX_TEMPLATE_BYTES = 64 << 10


def read_template(path: Path) -> str:
    """Read a user's template. Refuse one that shows no position, and warn of an unknown field."""
    template = read_text(path, "the template", MAX_TEMPLATE_BYTES, UsageError)
    if not {"board", "moves"} & {*_FIELD.findall(template)}:
        raise UsageError(f"{path} has neither {{board}} nor {{moves}}, so it shows no position")
    if other := _OTHER_FIELD.search(_FIELD.sub("", template)):
        log.warning(
            "%s stays as it is in %s: only {%s} are filled", other[0], path, "}, {".join(FIELDS)
        )
    return template


def usual_template(rules: Rules, question: str) -> str:
    """Return the default template for a game, which asks this question.

    It lists the legal moves, unless there are many and they are just the empty cells.
    """
    last = "" if rules.takes_boards else "The last move was: {last}\n"
    if rules.takes_boards and rules.branching > _MOST_LISTED and not rules.has_pass:
        legal = ""
        answer = f"Answer with an empty cell alone: {rules.how_to_write()}."
    else:
        legal = "The legal moves are: {legal}\n"
        answer = "Answer with one legal move alone."
    return f"{{rules}}\n\n{{board}}\n\n{last}{legal}{{side}} is to move. {question} {answer}\n"


def prompt(rules: Rules, template: str, rows: Rows) -> Text:
    """Fill a template for each of the rows. Braces that hold no field stay as they are.

    The rows need `ply`, `board`, `legal` and `history`. They need `side` too unless the sides
    alternate, and `state` if the game has `state_planes`.
    """
    first, *rest = _FIELD.split(template)  # after the first, a field's name and text by turns
    parts: list[Phrase | str] = [first]
    for name, text in zip(rest[::2], rest[1::2], strict=True):
        parts.append(_field(rules, name, rows))
        if name == "board" and rules.state_planes:
            parts.append(_states(rules, rows))
        parts.append(text)
    return parts


def _sides(rules: Rules, rows: Rows) -> Array:
    """Return who is to move in each row: 0 for X and 1 for O."""
    return rows["ply"] & 1 if rules.alternates else rows["side"]


def _field(rules: Rules, name: str, rows: Rows) -> Phrase:
    """Return what one of FIELDS says in each row."""
    plies = rows["ply"]
    side = _sides(rules, rows)
    match name:
        case "rules":
            return _summaries(rules, rows)
        case "board":
            stones = rows["board"].reshape(len(side), rules.cells)  # +1 for the side to move
            return board(rules, np.where(side[:, None], -stones, stones))
        case "moves":
            return _moves(rules, rows["history"][:, : plies.max(initial=0)])
        case "last":
            return _last_moves(rules, rows["history"], plies)
        case "side":
            return Phrase("XO", side[:, None])
    return listed(rules, rows["legal"], " ")


def _moves(rules: Rules, history: Array) -> Phrase:
    """Return each row's plies as a line, in which a piece and its target make one word."""
    names = name_table(rules)
    if not rules.moves_pieces:
        return Phrase(names, history, " ")
    # Each name comes three times: for the first ply, for a target, and for a later piece.
    words = [before + name for before in ("", rules.joiner, " ") for name in names]
    plies = np.arange(history.shape[1])
    spelling = np.where(plies, 2 - plies % 2, 0)
    return Phrase(words, np.where(history == NO_WORD, NO_WORD, history + spelling * len(names)))


def _last_moves(rules: Rules, history: Array, plies: Array) -> Phrase:
    """Return the last word of each row's line of moves, or "none"."""
    rows = np.arange(len(plies))
    none = rules.cells + 1  # after the cells and the pass
    codes = [np.where(plies, history[rows, plies - 1], none)]
    if rules.moves_pieces:
        is_whole = (plies > 0) & (plies % 2 == 0)
        codes.insert(0, np.where(is_whole, history[rows, plies - 2], NO_WORD))
    return Phrase([*name_table(rules), "none"], np.column_stack(codes), rules.joiner)


def _states(rules: Rules, rows: Rows) -> Phrase:
    """Return the paragraph that follows each row's board. Each distinct one is worded once."""
    keys = np.column_stack([rows["state"], _sides(rules, rows).astype(rows["state"].dtype)])
    as_bytes = keys.view(f"V{keys.shape[1] * keys.itemsize}")  # far quicker to sort than rows
    _, firsts, codes = np.unique(as_bytes.ravel(), return_index=True, return_inverse=True)
    words = []
    for key in keys[firsts]:
        sentences = rules.describe_state(int(key[-1]), marked_cells(rules, key[:-1]))
        words.append(f"\n\n{sentences}" if sentences else "")
    return Phrase(words, codes.reshape(-1, 1))


def _summaries(rules: Rules, rows: Rows) -> Phrase:
    """Return the rules in words. Options that vary by game, such as komi, are each row's own."""
    if not rules.varying:
        return Phrase([rules.summary()], np.zeros((len(rows["ply"]), 1), np.int32))
    by_row = np.array([rows[name] for name in rules.varying])
    distinct, codes = np.unique(by_row, axis=1, return_inverse=True)
    words = []
    for values in distinct.T:
        rounded = [float(f"{value:g}") for value in values]  # without the noise of float32
        options = dict(zip(rules.varying, rounded, strict=True))
        words.append(replace(rules, **options).summary())  # type: ignore[arg-type]
    return Phrase(words, codes.reshape(-1, 1))


@lru_cache(maxsize=16)
def in_order(rules: Rules) -> Array:
    """Return the cells with those of one name together, so columns are listed from the left."""
    names = name_table(rules)
    return np.argsort([names.index(name) for name in names], kind="stable")


def listed(rules: Rules, flags: Array, between: str) -> Phrase:
    """Return the names of the cells that are flagged in each row, with `between` between them."""
    order = in_order(rules).astype(np.int16)
    # Each flagged cell, or else NO_WORD. `np.where` is slower on flags that it cannot predict.
    codes = (order - NO_WORD) * flags.take(order, axis=1) + NO_WORD
    return Phrase(name_table(rules), codes, between)


def board(rules: Rules, stones: Array) -> Phrase:
    """Draw a board for each row of stones, in which X is +1 and O is -1.

    In a game whose board has no axes, an empty cell shows its name.
    """
    if_empty = 3 * np.arange(rules.cells, dtype=np.int16) + 1  # the middle of each cell's words
    return Phrase(_board_words(rules), if_empty + stones)


@lru_cache(maxsize=16)
def _board_words(rules: Rules) -> list[str]:
    """Return three words for each cell: as an O, as an empty cell and as an X.

    Each begins with all that is drawn since the cell before, such as a line end and a row's label.
    """
    column_labels, row_labels = rules.axes() or ([], [""] * rules.rows)
    names = name_table(rules)[:-1]  # without the pass
    width = max(map(len, column_labels or names))
    indent = 0  # of each row beyond the one above
    if rules.slanted:
        width = (width + 2) | 1  # odd, so that half a cell and its gap is whole spaces
        indent = (width + 1) // 2
    margin = max(map(len, row_labels))
    if margin:
        margin += 1
    heading = ""
    if column_labels:
        heading = " " * margin + " ".join(label.rjust(width) for label in column_labels) + "\n"
    box = rules.box_side or MAX_SIDE  # boxes are set apart by bars and blank lines

    words = []
    for cell, name in enumerate(names):
        row, column = divmod(cell, rules.columns)
        if column:
            before = " " if column % box else " | "
        else:
            line_end = "\n" if row % box else "\n\n"
            before = line_end if row else heading
            before += " " * (row * indent)
            if margin:
                before += f"{row_labels[row]} ".rjust(margin)
        for mark in ("O", "." if column_labels else name, "X"):
            words.append(before + mark.rjust(width))
    return words
