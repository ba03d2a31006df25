"""Finding the line of stones that won a game, in order to show it."""

from collections.abc import Container, Sequence

# Steps (right, down): across, down, and along the two diagonals.
_AXES = ((1, 0), (0, 1), (1, 1), (1, -1))


def lines_through(
    board: Sequence[int], width: int, last: int, area: tuple[range, range], lengths: Container[int]
) -> set[int]:
    """Return the cells of all the winning lines that pass through `last`, the cell just played.

    `board` has the stones row by row, `width` to a row. A line is an unbroken run of the same
    stone, within the columns and the rows that `area` gives. It wins if its length is one of
    `lengths`.
    """
    columns, rows = area

    def run(right: int, down: int) -> set[int]:
        """Return the cells from `last` on, in this direction, while they hold its stone."""
        cells = set()
        row, column = divmod(last, width)
        while column in columns and row in rows and board[row * width + column] == board[last]:
            cells.add(row * width + column)
            column += right
            row += down
        return cells

    lines = [run(right, down) | run(-right, -down) for right, down in _AXES]
    return {cell for line in lines if len(line) in lengths for cell in line}
