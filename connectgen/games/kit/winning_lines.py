"""Finding a line of stones on a finished board, in order to show it."""

from collections.abc import Container, Sequence


def lines_through(
    board: Sequence[int], width: int, last: int, area: tuple[range, range], lengths: Container[int]
) -> set[int]:
    """The cells of the last stone's lines, of these lengths, within these columns and rows."""

    def run(right: int, down: int) -> set[int]:
        cells, (b, a) = set(), divmod(last, width)
        while a in area[0] and b in area[1] and board[b * width + a] == board[last]:
            cells.add(b * width + a)
            a, b = a + right, b + down
        return cells

    lines = [run(a, b) | run(-a, -b) for a, b in ((1, 0), (0, 1), (1, 1), (1, -1))]
    return {cell for line in lines if len(line) in lengths for cell in line}
