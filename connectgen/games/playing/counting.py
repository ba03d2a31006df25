"""Noticing lines of moves that count from 0 where the notation counts from 1, or the reverse.

Only the lines that touch the edge of the board then have a word that is no move. The others read
as legal games, but as other games, so leaving out the bad lines would keep wrong ones.
"""

import re

import numpy as np

from connectgen.core.errors import DataError
from connectgen.games.playing.lines import Lines
from connectgen.games.spec import Rules

LINES_TRIED_FIRST = 100  # bad lines; only if counting the other way mends one is every line tried
_DIGITS = b"0123456789"


def require_right_counting(name: str, lines: Lines, rows: range) -> None:
    """Refuse these rows of the file `name` if more of them are legal when counted the other way."""
    rules = lines.rules
    misspelled = np.flatnonzero(lines.is_cut_short[rows.start : rows.stop]) + rows.start
    if not len(misspelled):
        return
    suspects = [lines[row] for row in misspelled[:LINES_TRIED_FIRST]]
    legal_as_written = lines.valid[rows.start : rows.stop].sum()
    # Only a notation that counts from 0 can be given numbers that are all too high.
    steps = (1, -1) if "0" in rules.cell_name(0) else (1,)
    for step in steps:
        if not _legal_when_shifted(rules, suspects, step):
            continue  # the usual case, which spares reading every line again
        if _legal_when_shifted(rules, [lines[row] for row in rows], step) > legal_as_written:
            raise DataError(
                f"{name} seems to count from {0 if step > 0 else 1}, so its games would be read "
                f"as other games: {'add' if step > 0 else 'subtract'} 1 in every move, to write "
                f"{rules.how_to_write()}"
            )


def _legal_when_shifted(rules: Rules, lines: list[str], step: int) -> int:
    """Count the lines that are legal once `step` is added to each of their numbers."""
    text = "\n".join(lines).encode()
    if any("0" in name for name in rules.cells_by_name):
        text = re.sub(rb"\d{1,4}", lambda number: b"%d" % (int(number[0]) + step), text)
    else:  # each digit is a number of its own, even in a run such as 4453
        # The step is then 1, and a 9 becomes no move.
        text = text.translate(bytes.maketrans(_DIGITS, _DIGITS[1:] + b"?"))
    return int(Lines(rules, text).valid.sum())
