"""What `sweep` prints."""

import math

from rich.console import Console

from connectgen.analysis.captions import share_text
from connectgen.analysis.comparison import PLAYER, RESULTS, SCOPE, Comparison, Row
from connectgen.cli.terminal import table

_MARK = "*"  # beside the count of distinct games, where it is low


def print_comparison(console: Console, comparison: Comparison) -> None:
    """Print the heading, the table, and whatever a reader must know about its figures."""
    console.print(f"{comparison.title}.", style="bold")
    console.print(comparison.caption)
    settings = [*comparison.varied, PLAYER]
    headings = [name.replace("_", "-") for name in settings]
    headings += [*RESULTS.values(), "mean plies", "distinct"]
    rows = ([*map(row.setting, settings), *_figures(row)] for row in comparison.rows)
    console.print("", table(headings, rows, words=len(settings)))
    key = "Each 95% interval lies within its ±, in points."
    if any(row.repeats for row in comparison.rows):
        key += f" A {_MARK} marks few distinct games."
    console.print(f"\n{key}")
    console.print(SCOPE)
    if comparison.left_out:
        console.print(f"Combinations left out, as they are no game: {comparison.left_out:,}.")
    for caveat in comparison.caveats:
        console.print(caveat)


def _figures(row: Row) -> list[str]:
    """Return a row's figures. Each share has a ±, which is the longer side of its interval."""
    cells = []
    for result in RESULTS:
        share = row.share(result)
        low, high = row.intervals[result]
        reach = math.ceil(1000 * max(share - low, high - share)) / 10  # in percent, rounded up
        cells.append(f"{share_text(share, 1)} ±{reach:.1f}")
    return [*cells, f"{row.mean_plies:.1f}", f"{_MARK if row.repeats else ''}{row.distinct:,}"]
