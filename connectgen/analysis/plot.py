"""The statistics as a picture: results, game lengths and first moves."""

import textwrap
from typing import BinaryIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from connectgen.analysis.captions import share_text
from connectgen.analysis.statistics import Tally, interval
from connectgen.games.spec import Rules

X_COLOUR = "#2e8b57"
O_COLOUR = "#c0392b"
NEUTRAL = "#7f8c8d"
TITLE_WIDTH = 130  # the characters that fit across the figure
LARGEST_LABELLED = 15  # the side of the largest board whose cells have room for their scores


def draw(
    tally: Tally, rules: Rules | None, caption: str, file: BinaryIO, image_format: str
) -> None:
    """Save the three charts to `file`, under a title and the `caption` that says who played."""
    figure = Figure(figsize=(13, 4.4), layout="constrained")
    title = f"{tally.games:,} games" + (f" of {rules}" if rules else "")
    lines = [title, *textwrap.wrap(caption, TITLE_WIDTH)]
    figure.suptitle("\n".join(lines), parse_math=False)  # a player's name may hold a $
    results, lengths, first_moves = figure.subplots(1, 3, width_ratios=(3, 4, 4))
    _results(results, tally)
    lengths.bar(list(tally.lengths), list(tally.lengths.values()), width=1, color=NEUTRAL)
    lengths.set(title="Game length", xlabel="plies", ylabel="games")
    _whole_ticks(lengths)
    _first_moves(first_moves, tally, rules)
    with rc_context({"svg.hashsalt": "connectgen"}):  # with no date either, equal runs match
        figure.savefig(file, format=image_format, dpi=110, metadata={"Date": None})


def _whole_ticks(axes: Axes) -> None:
    """Put the ticks of both axes at whole numbers."""
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _results(axes: Axes, tally: Tally) -> None:
    """Draw a bar for the share of each result, with its interval."""
    decided = sum(tally.results)
    shares = np.array(tally.results) / max(decided, 1)
    bounds = np.array([interval(count, decided) for count in tally.results]).T
    bars = axes.bar(
        ["X wins", "O wins", "draws"],
        shares,
        yerr=abs(bounds - shares),
        capsize=4,
        color=[X_COLOUR, O_COLOUR, NEUTRAL],
    )
    axes.bar_label(bars, [share_text(share, 1) for share in shares], padding=3)
    axes.set(title="Results, with 95% intervals", ylim=(0, min(bounds.max() * 1.15, 1.1)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _first_moves(axes: Axes, tally: Tally, rules: Rules | None) -> None:
    """Draw the board, with each cell coloured by X's score in the games that began there."""
    grid = tally.first_move_grid(rules)
    image = axes.imshow(grid, cmap="RdYlGn", vmin=0, vmax=1)
    axes.figure.colorbar(image, ax=axes, format=PercentFormatter(1))
    axes.set(title="X's score after each first move", facecolor="#eeeeee")
    _whole_ticks(axes)
    if rules:
        across, down = rules.axes() or ((), ())
        axes.set_xticks(range(len(across)), list(across), size=8)
        axes.set_yticks(range(len(down)), list(down), size=8)
    if max(grid.shape) <= LARGEST_LABELLED:
        for row, column in np.argwhere(~np.isnan(grid)):
            score = grid[row, column]
            colour = "white" if abs(score - 0.5) > 0.35 else "black"  # the scale's ends are dark
            axes.text(column, row, f"{100 * score:.0f}", ha="center", va="center", size=8, c=colour)
