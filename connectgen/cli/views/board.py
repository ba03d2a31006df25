"""Boards. Every mark is a character as well as a colour, so nothing is lost without colour."""

from collections.abc import Callable, Sequence

import numpy as np
from rich.text import Text

from connectgen.analysis.lines import winning_cells
from connectgen.engine.games.interface import WINNING
from connectgen.engine.playthrough import Playthrough
from connectgen.model.batch import RESIGNED, Array
from connectgen.model.notation import GO_LETTERS, move_name, style
from connectgen.model.rules import NineboardRules, Rules

GOOD_CELLS = 6  # the most that hints mark
STONES = {1: ("X", "bold green"), -1: ("O", "bold red")}


def grid(
    rules: Rules,
    across: Sequence[str],
    down: Sequence[str],
    width: int,
    cell: Callable[[int], Text],
) -> Text:
    """Cells of one width under their headings, with nine-board's small boards set apart."""
    divided, margin = isinstance(rules, NineboardRules), max(map(len, down))

    def line(label: str, cells: list[Text], bar: str) -> Text:
        groups = [cells[a : a + 3] for a in (0, 3, 6)] if divided else [cells]
        body = Text(bar).join(Text().join(group) for group in groups)
        return Text.assemble((label.rjust(margin) + " ", "dim"), body, "\n")

    text = line("", [Text(label.rjust(width - 1).ljust(width), "dim") for label in across], " ")
    for b, label in enumerate(down):
        if divided and b in (3, 6):
            text += line("", [Text("-" * width)] * 9, "+")
        text += line(label, [cell(b * rules.columns + a) for a in range(rules.columns)], "|")
    return text


def by_hash(rules: Rules) -> tuple[list[str], list[str]]:
    return [f"A{a}" for a in range(rules.columns)], [f"B{b}" for b in range(rules.rows)]


def _by_notation(rules: Rules) -> tuple[Sequence[str], Sequence[str]]:
    columns, rows = range(rules.columns), range(rules.rows)
    if style(rules) == "gtp":
        return GO_LETTERS[: rules.columns], [str(rules.rows - b) for b in rows]
    if style(rules) == "column":
        return [str(a + 1) for a in columns], [""] * rules.rows
    return list(map(str, columns)), list(map(str, rows))


def heat(game: Playthrough) -> Array:
    """How much X, and O, want each cell, from 0 to 1."""
    appeal = game.positions.appeal(0)
    strength: Array = np.sqrt(appeal / max(appeal.max(), 1))
    return strength


def heat_style(for_x: float, for_o: float) -> str:
    return f"white on rgb({int(170 * for_o**2)},{int(140 * for_x**2)},0)"


def draw_game(game: Playthrough, labels: bool = False, hints: bool = False) -> Text:
    """The last move is in [brackets] and the winning line between *stars*.

    With `labels`, the legal cells show their names, in the games where no heading gives them.
    """
    rules, line, moves, legal = game.rules, winning_cells(game), game.moves, game.legal
    named = labels and style(rules) in ("keypad", "board and slot")
    width = 4 if named and isinstance(rules, NineboardRules) else 3
    wants = heat(game) * legal[:-1] * hints
    most = wants.max(axis=0)
    good = most > max(np.sort(most)[:-GOOD_CELLS].max(initial=0), most[legal[:-1]].min(initial=1))
    urgent = game.positions.appeal(0).max(axis=0) == WINNING

    def cell(at: int) -> Text:
        if stone := int(game.board[at]):
            letter, colour = STONES[stone]
            left, right = "[]" if at == moves[-1] else "**" if at in line else "  "
            return Text(f"{left}{letter}{right}".rjust(width), colour + " reverse" * (at in line))
        name = move_name(rules, at) if named and legal[at] else "."
        if not most[at]:
            return Text(f"{name} ".rjust(width), "" if legal[at] else "dim")
        mark = "!" if urgent[at] else "+" if good[at] else " "
        return Text(f"{name}{mark}".rjust(width), heat_style(*wants[:, at]))

    across, down = ([""] * rules.columns, [""] * rules.rows) if named else _by_notation(rules)
    text = grid(rules, across, down, width, cell)
    if moves:
        text.append(f"\nLast move: {'OX'[len(moves) & 1]} {move_name(rules, moves[-1])}.")
    return text


def outcome(game: Playthrough, result: int) -> str:
    if not result:
        return "A draw."
    resigned, scored = game.end in (0, RESIGNED), not np.isnan(game.margin)
    how = " by resignation" if resigned else f" by {abs(game.margin):g}" * scored
    return f"{STONES[result][0]} wins{how}."
