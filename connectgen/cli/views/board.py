"""Boards. Every mark is a character as well as a colour, so nothing is lost without colour."""

from collections.abc import Callable, Sequence

import numpy as np
from rich.text import Text

from connectgen.core.batch import Array
from connectgen.games.interface import WINNING
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.spec import MAX_SIDE, Rules

GOOD_CELLS = 6  # the most that hints mark
STONES = {1: ("X", "bold green"), -1: ("O", "bold red")}


def grid(
    across: Sequence[str],
    down: Sequence[str],
    width: int,
    cell: Callable[[int], Text],
    rules: Rules | None = None,
) -> Text:
    """Cells of one width under their headings, with any boxes set apart."""
    box = (rules and rules.box_side) or MAX_SIDE
    margin = max(map(len, down))
    columns = len(across)
    slant = (width + 1) // 2 if rules and rules.slanted else 0

    def line(label: str, cells: list[Text], bar: str) -> Text:
        body = Text(bar).join(Text().join(cells[a : a + box]) for a in range(0, len(cells), box))
        return Text.assemble((label.rjust(margin) + " ", "dim"), body, "\n")

    text = line("", [Text(label.rjust(width - 1).ljust(width), "dim") for label in across], " ")
    for b, label in enumerate(down):
        if b and b % box == 0:
            text += line("", [Text("-" * width)] * columns, "+")
        text += Text(" " * slant * b) + line(
            label, [cell(b * columns + a) for a in range(columns)], "|"
        )
    return text


def axes(rules: Rules) -> tuple[Sequence[str], Sequence[str]]:
    """The game's own headings or, where moves are not named by column and row, a and b."""
    return rules.axes() or rules.numbered_axes()


def heat(game: Playthrough) -> Array:
    """How much X, and O, want each cell, from 0 to 1."""
    cell_worth = game.positions.cell_worth(0)
    strength: Array = np.sqrt(cell_worth / max(cell_worth.max(), 1))
    return strength


def heat_style(for_x: float, for_o: float) -> str:
    return f"white on rgb({int(170 * for_o**2)},{int(140 * for_x**2)},0)"


def draw_game(game: Playthrough, playing: bool = False, hints: bool = False) -> Text:
    """The last move is in [brackets] and the winning line between *stars*.

    In a game that has no axes, the legal cells show their names while someone is `playing`.
    """
    rules = game.rules
    line = game.winning_cells
    moves = game.moves
    legal = game.legal
    named = playing and not rules.axes()
    width = len(rules.cell_name(0)) + 2 if named else 3 + rules.slanted
    wants = heat(game) * legal[:-1] if hints else np.zeros((2, rules.cells))
    most = wants.max(axis=0)
    good = most > max(np.sort(most)[:-GOOD_CELLS].max(initial=0), most[legal[:-1]].min(initial=1))
    urgent = game.positions.cell_worth(0).max(axis=0) == WINNING if hints else good

    def cell(at: int) -> Text:
        if stone := int(game.board[at]):
            letter, colour = STONES[stone]
            left, right = "[]" if at in moves[-1:] else "**" if at in line else "  "
            style = f"{colour} reverse" if at in line else colour
            return Text(f"{left}{letter}{right}".rjust(width), style)
        name = rules.move_name(at) if named and legal[at] else "."
        if not most[at]:
            return Text(f"{name} ".rjust(width), "" if legal[at] else "dim")
        mark = "!" if urgent[at] else "+" if good[at] else " "
        return Text(f"{name}{mark}".rjust(width), heat_style(*wants[:, at]))

    across, down = ([""] * rules.columns, [""] * rules.rows) if named else axes(rules)

    def clickable(at: int) -> Text:
        (text := cell(at)).apply_meta({"cell": at})
        return text

    text = grid(across, down, width, clickable, rules)
    if caption := rules.caption(game):
        text.append(f"\n{caption}")
    if moves:
        text.append(f"\nLast move: {'OX'[game.side]} {rules.move_name(moves[-1])}.")
    return text
