"""Boards in text, for the terminal and for `Board`.

Every mark is a character as well as a colour, so nothing is lost without colour.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from rich.text import Text

from connectgen.core.batch import Array
from connectgen.games.interface import WINNING
from connectgen.games.spec import MAX_SIDE, Rules

if TYPE_CHECKING:  # the statistics draw grids too, and need no game
    from connectgen.games.playing.playthrough import Playthrough

Labels = Sequence[str]  # of the columns, or of the rows

GOOD_CELLS = 6  # the most cells that the hints of `play` mark with a "+"
# A stone's letter and style, by its value on the board.
STONES = {1: ("X", "bold green"), -1: ("O", "bold red")}


def grid(
    across: Labels,
    down: Labels,
    width: int,
    cell: Callable[[int], Text],
    rules: Rules | None = None,
) -> Text:
    """Lay out a board, row by row, under the headings `across` and beside those `down`.

    `cell` takes a cell's number, counted row by row, and draws it `width` characters wide. The
    rules may divide the board into boxes, as in Ultimate tic-tac-toe, or slant it, as in Hex.
    """
    box = MAX_SIDE  # so large that the board is one box
    slant = 0  # how far each row is set to the right of the last
    if rules and rules.box_side:
        box = rules.box_side
    if rules and rules.slanted:
        slant = (width + 1) // 2
    margin = max(map(len, down))
    columns = len(across)

    def line(label: str, cells: list[Text], bar: str) -> Text:
        """Return a label and a row of cells, with `bar` between the boxes."""
        boxes = (Text().join(cells[start : start + box]) for start in range(0, columns, box))
        return Text.assemble((label.rjust(margin) + " ", "dim"), Text(bar).join(boxes), "\n")

    text = line("", [Text(label.rjust(width - 1).ljust(width), "dim") for label in across], " ")
    for row, label in enumerate(down):
        if row and row % box == 0:
            text += line("", [Text("-" * width)] * columns, "+")
        cells = [cell(row * columns + column) for column in range(columns)]
        text += Text(" " * slant * row) + line(label, cells, "|")
    return text


def axes(rules: Rules) -> tuple[Labels, Labels]:
    """Return the headings across and down: the game's own, or else numbers."""
    return rules.axes() or rules.numbered_axes()


def heat(game: "Playthrough") -> Array:
    """Return how much each side wants each cell, from 0 to 1, with a row for X and one for O."""
    cell_worth = game.positions.cell_worth(0)  # 0 is the index of the game's one position
    strength: Array = np.sqrt(cell_worth / max(cell_worth.max(), 1))
    return strength


def heat_style(for_x: float, for_o: float) -> str:
    """Return the style of a cell that is as green as X wants it, and as red as O does."""
    return f"white on rgb({int(170 * for_o**2)},{int(140 * for_x**2)},0)"


def draw_game(game: "Playthrough", playing: bool = False, hints: bool = False) -> Text:
    """Draw a position, with the last turn in [brackets] and the winning line between *stars*.

    In a game that has no axes, the legal cells show their names while someone is `playing`.
    With `hints`, the cells that either side wants are coloured and marked.
    Each cell carries its number in its style, so that a click can be traced to it.
    """
    rules = game.rules
    winning = game.winning_cells
    blocked = rules.blocked_cells(game)
    last_turn = game.last_turn
    legal = game.legal
    hinted = _hints(game) if hints else {}
    shows_names = playing and not rules.axes()
    across, down = axes(rules)
    width = 4 if rules.slanted else 3
    if shows_names:
        width = len(rules.cell_name(0)) + 2
        across = [""] * rules.columns
        down = [""] * rules.rows

    def draw_cell(cell: int) -> Text:
        """Draw a stone, a blocked cell, or an empty cell with any hint."""
        if stone := int(game.board[cell]):
            letter, style = STONES[stone]
            if cell in last_turn:
                label = f"[{letter}]"
            else:
                label = f"*{letter}*" if cell in winning else f" {letter} "
            if cell in winning:
                style += " reverse"
        elif cell in blocked:
            label = "# "
            style = ""
        else:
            name = rules.move_name(cell) if shows_names and legal[cell] else "."
            mark, style = hinted.get(cell, (" ", "" if legal[cell] else "dim"))
            label = name + mark
        text = Text(label.rjust(width), style)
        text.apply_meta({"cell": cell})
        return text

    text = grid(across, down, width, draw_cell, rules)
    if caption := rules.caption(game):
        text.append(f"\n{caption}")
    if last_turn:
        label = "Last move" if rules.picked(game.moves) is None else "Picked"
        text.append(f"\n{label}: {'XO'[game.movers[-1]]} {rules.write_line(last_turn)}.")
    return text


def plain_board(game: "Playthrough") -> str:
    """Return what `play` draws, without colour, and a sentence on how the game stands."""
    lines = [*draw_game(game, playing=True).plain.splitlines(), game.state]
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _hints(game: "Playthrough") -> dict[int, tuple[str, str]]:
    """Return a mark and a style for each legal cell that either side wants.

    "!" makes or stops a line. "+" is among the few best cells, and better than the worst.
    """
    legal = game.legal[:-1]  # without the pass
    wants = heat(game) * legal
    most = wants.max(axis=0)
    best_of_rest = np.sort(most)[:-GOOD_CELLS].max(initial=0)  # the rest, after the GOOD_CELLS best
    is_good = most > max(best_of_rest, most[legal].min(initial=1))
    is_urgent = game.positions.cell_worth(0).max(axis=0) == WINNING
    marks = np.select([is_urgent, is_good], ["!", "+"], " ")
    return {cell: (marks[cell], heat_style(*wants[:, cell])) for cell in most.nonzero()[0].tolist()}
