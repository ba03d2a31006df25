"""Moves as people write them. Each game has one notation, and nothing is guessed."""

import re
from collections.abc import Sequence

from connectgen.model.errors import UsageError
from connectgen.model.rules import ConnectRules, GoRules, NineboardRules, Rules

GO_LETTERS = "ABCDEFGHJKLMNOPQRST"


def style(rules: Rules) -> str:
    if isinstance(rules, GoRules):
        return "gtp"
    if isinstance(rules, NineboardRules):
        return "board and slot"
    if isinstance(rules, ConnectRules) and rules.gravity:
        return "column"
    return "keypad" if rules.cells == 9 else "pair"


def how_to_write(rules: Rules) -> str:
    last = move_name(rules, rules.columns - 1)
    return {
        "gtp": f"a point from A1 to {last}, or pass",
        "board and slot": "a board and a slot, each 1 to 9, such as 51",
        "column": f"a column from 1 to {last}",
        "keypad": "a cell from 1 to 9",
        "pair": f"a,b from 0,0 to {rules.columns - 1},{rules.rows - 1}",
    }[style(rules)]


def move_name(rules: Rules, cell: int) -> str:
    if cell == rules.cells:
        return "pass"
    b, a = divmod(cell, rules.columns)
    match style(rules):
        case "gtp":
            return f"{GO_LETTERS[a]}{rules.rows - b}"
        case "board and slot":
            return f"{b // 3 * 3 + a // 3 + 1}{b % 3 * 3 + a % 3 + 1}"
        case "column":
            return str(a + 1)
        case "keypad":
            return str(cell + 1)
    return f"{a},{b}"


def parse_move(rules: Rules, text: str, earlier: Sequence[int] = ()) -> int:
    """The cell that a name stands for. Under gravity that depends on the `earlier` moves."""
    name = re.sub(r"[\s,]+", "," if style(rules) == "pair" else "", text.strip()).lower()
    cells = range(rules.cells + isinstance(rules, GoRules))
    named = [cell for cell in cells if move_name(rules, cell).lower() == name]
    if not named:
        raise UsageError(f"{text[:40]!r} is not a move here: write {how_to_write(rules)}")
    free = [cell for cell in named if cell not in earlier]
    if style(rules) == "column" and not free:
        raise UsageError(f"column {name} is full")
    return (free or named)[-1]


def split_moves(rules: Rules, text: str) -> list[str]:
    """The names in a written list of moves."""
    if style(rules) == "pair":
        return re.sub(r"\s*,\s*", ",", text).replace(";", " ").split()
    names = re.sub("[,;]", " ", text).split()
    one_digit = style(rules) == "keypad" or (style(rules) == "column" and rules.columns <= 9)
    return list("".join(names)) if one_digit else names
