"""Finding the line that won a game, in order to show it."""

from connectgen.engine.playthrough import Playthrough
from connectgen.model.batch import LINE
from connectgen.model.rules import ConnectRules


def winning_cells(game: Playthrough) -> set[int]:
    if game.end != LINE:
        return set()
    rules, last = game.rules, game.moves[-1]
    b, a = divmod(last, rules.columns)
    if isinstance(rules, ConnectRules):
        columns, rows = range(rules.columns), range(rules.rows)
        lengths = range(rules.connect, rules.connect + 1 if rules.exact else rules.cells)
    else:  # a line must stay inside its small board
        columns, rows = range(a - a % 3, a - a % 3 + 3), range(b - b % 3, b - b % 3 + 3)
        lengths = range(3, 4)

    def run(right: int, down: int) -> set[int]:
        cells, x, y = set(), a, b
        while x in columns and y in rows and game.board[y * rules.columns + x] == game.result:
            cells.add(y * rules.columns + x)
            x, y = x + right, y + down
        return cells

    lines = [run(x, y) | run(-x, -y) for x, y in ((1, 0), (0, 1), (1, 1), (1, -1))]
    return {cell for line in lines if len(line) in lengths for cell in line}
