"""Charts: the statistics of one dataset, and the comparison of several rules."""

import textwrap
from collections import defaultdict
from typing import BinaryIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from connectgen.analysis.captions import player_name, share_text
from connectgen.analysis.comparison import PLAYER, RESULTS, SCOPE, Comparison, Row
from connectgen.analysis.statistics import Tally, interval
from connectgen.games.spec import Rules

X_COLOUR = "#2e8b57"
O_COLOUR = "#c0392b"
NEUTRAL = "#7f8c8d"
TITLE_WIDTH = 130  # the characters that fit across the figure
LARGEST_LABELLED = 15  # the side of the largest board whose cells have room for their scores
MOST_TICKS = 12  # the labels that fit under one of three charts
COLOURS = 10  # in matplotlib's cycle, after which lines are dashed


def draw(
    tally: Tally, rules: Rules | None, caption: str, file: BinaryIO, image_format: str
) -> None:
    """Save charts of the results, lengths and first moves, under the `caption` of who played."""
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
    _save(figure, file, image_format)


def _save(figure: Figure, file: BinaryIO, image_format: str) -> None:
    """Write a figure to a file."""
    # With fixed ids in an SVG, and no date, the same games always give the same bytes.
    with rc_context({"svg.hashsalt": "connectgen"}):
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
    title = "X's score after each first move"
    if rules and rules.moves_pieces:
        title = "X's score by the piece that it moves first"
    axes.set(title=title, facecolor="#eeeeee")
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


def draw_comparison(comparison: Comparison, file: BinaryIO, image_format: str) -> None:
    """Save a chart of each result's share, along the first option that varies, or the players.

    Each combination of the other options and the player has a line of its own.
    """
    along, *others = [*comparison.varied, PLAYER]
    ticks = list(dict.fromkeys(row.setting(along) for row in comparison.rows))
    lines: dict[str, dict[str, Row]] = defaultdict(dict)  # by label and tick
    for row in comparison.rows:
        label = ", ".join(_legend_words(row, name) for name in others)
        lines[label][row.setting(along)] = row

    figure = Figure(figsize=(13, 5), layout="constrained")
    notes = ["Bars are 95% intervals.", SCOPE, *comparison.caveats]
    if any(row.repeats for row in comparison.rows):
        notes.append("A hollow mark is a row with few distinct games.")
    title = textwrap.wrap(f"{comparison.title}. {comparison.caption}", TITLE_WIDTH)
    figure.suptitle("\n".join(title), parse_math=False)
    figure.supxlabel(textwrap.fill(" ".join(notes), TITLE_WIDTH), size=10, parse_math=False)
    charts = figure.subplots(1, len(RESULTS), sharey=True)
    every = -(-len(ticks) // MOST_TICKS)  # one tick in so many gets a label; rounded up
    # Labels are slanted if there is more text than MOST_TICKS labels of three characters.
    slant = 45 if sum(map(len, ticks[::every])) > 3 * MOST_TICKS else 0
    for axes, result in zip(charts, RESULTS, strict=True):
        for number, (label, rows) in enumerate(lines.items()):
            _share_line(axes, result, [rows.get(tick) for tick in ticks], label, number)
        axes.set(title=RESULTS[result], xlabel=along.replace("_", "-"), ylim=(-0.03, 1.03))
        axes.set_xticks(
            range(0, len(ticks), every), ticks[::every], rotation=slant, parse_math=False
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y", alpha=0.3)
    if others:
        legend = charts[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    _save(figure, file, image_format)


def _legend_words(row: Row, name: str) -> str:
    """Return one setting of a row, as in "connect 4". "player 1" would suggest who moves first."""
    if name == PLAYER:
        return player_name(row.player)
    return f"{name.replace('_', '-')} {row.setting(name)}"


def _share_line(axes: Axes, result: str, rows: list[Row | None], label: str, number: int) -> None:
    """Draw a line of one result's shares. Its `number` among the lines picks its colour.

    `rows` has the table's row for each tick, or None where there is none, which leaves a gap.
    """
    colour = f"C{number % COLOURS}"
    style = "-" if number < COLOURS else "--"
    shares = [row.share(result) if row else np.nan for row in rows]
    axes.plot(shares, style, color=colour, label=label)
    for tick, row in enumerate(rows):
        if row:
            share = row.share(result)
            low, high = row.intervals[result]
            reach = [[share - low], [high - share]]
            fill = "white" if row.repeats else colour
            axes.errorbar(tick, share, reach, fmt="o", color=colour, mfc=fill, ms=5, capsize=4)
