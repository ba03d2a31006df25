"""What `generate` and `stats` print."""

from collections import Counter
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from rich.console import Console
from rich.text import Text

from connectgen.analysis.captions import caption, share_text, variety_text
from connectgen.analysis.diagram import axes, grid
from connectgen.analysis.statistics import Tally
from connectgen.analysis.variety import percent
from connectgen.cli.terminal import amount, new_console, table
from connectgen.games.spec import Rules
from connectgen.jobs import Report
from connectgen.jobs.printable import short
from connectgen.selfplay.opener import MOST_DRAWS
from connectgen.selfplay.settings import Settings

if TYPE_CHECKING:  # `generate` has no need of the readers
    from connectgen.jobs.stats import Counted

RESULTS = {"x_wins": "X wins", "o_wins": "O wins", "draws": "Draws"}
MOST_PAIRINGS = 100  # with more, as among real players, only `--json` lists them
HISTOGRAM_ROWS = 16
BAR_WIDTH = 40
GOOD_SCORE = 0.55  # a first move after which X scores more than this is green
BAD_SCORE = 0.45  # and one below this is red


def print_stats(counted: "Counted") -> None:
    """Print the summary, and then the next moves of `--after`, or the lengths and first moves."""
    report, statistics, rules, runs, explorer = counted
    if not report["games"]:
        print("No game begins with those moves.")
        return
    console = new_console()
    print_summary(console, report, rules, caption(statistics.tally, runs), {})
    if explorer:  # which `--after` makes
        _print_next_moves(console, report["next_moves"], explorer.side)
    else:
        _print_lengths(console, statistics.tally)
        _print_first_moves(console, statistics.tally, rules)


def print_summary(
    console: Console,
    report: Report,
    rules: Rules | None,
    who: str,
    more: dict[str, str],
) -> None:
    """Print the shares of wins in a report of `stats --json`, under a title.

    `who` is a sentence on who played. `more` has further lines to print last, by their labels.
    """
    games = report["games"]
    title = amount(games, "game") + (f" of {rules}" if rules else "")
    console.print(f"{title}.", style="bold")
    if who:
        console.print(short(who), style="bold")
    console.print()
    if games:
        _print_results(console, report)
        more = _facts(report) | more
    for name, line in more.items():
        console.print(f"{name:<10}{line}")


def describe_opening(settings: Settings) -> str:
    """Say how the games begin, and which option changes that."""
    if settings.openings:
        return "taken in turn from --openings"
    if not settings.opening:
        return "none: the players choose every move"
    plies = "ply is" if settings.opening == 1 else f"{settings.opening} plies are"
    if settings.balancer:
        return (
            f"the first {plies} random, and drawn up to {MOST_DRAWS} times for a level position "
            "(--no-balance for any)"
        )
    if settings.redrawn:
        return f"the first {plies} random, and never end the game (--opening 0 for none)"
    return f"the first {plies} random (--opening 0 for none)"


def _print_results(console: Console, report: Report) -> None:
    """Print the shares of wins and draws, and those of each pairing if there are several."""
    decisive = report["x_wins"] + report["o_wins"]
    with_result = max(report["games"] - report["no_result"], 1)
    rows = [
        (
            name,
            f"{report[key]:,}",
            share_text(report[key] / with_result),
            " to ".join(map(share_text, report["intervals"][key])),
            share_text(report[key] / decisive) if decisive and key != "draws" else "",
        )
        for key, name in RESULTS.items()
    ]
    if report["no_result"]:
        rows.append(("No result", f"{report['no_result']:,}", "", "", ""))
    console.print(table(("", "games", "share", "95% interval", "of decisive"), rows), "")
    if 1 < len(report["pairings"]) <= MOST_PAIRINGS:
        pairings = (
            (
                short(pair["player_x"]),
                short(pair["player_o"]),
                f"{pair['games']:,}",
                *(share_text(pair[key] / pair["games"]) for key in RESULTS),
            )
            for pair in report["pairings"]
        )
        console.print(table(("X", "O", "games", *RESULTS.values()), pairings, words=2), "")


def _facts(report: Report) -> dict[str, str]:
    """Return the summary's lines on the games' length and variety, by their labels."""
    share = percent(report["distinct"] / report["games"])
    distinct = f"{amount(report['distinct'], 'game')} ({share})"
    lines = {
        "Length": "{mean_plies:.1f} plies on average, from {min_plies} to {max_plies}".format_map(
            report
        ),
        "Distinct": distinct if report["distinct_exact"] else f"about {distinct}, an estimate",
    }
    if report["variety"] is not None:
        lines["Variety"] = variety_text(report)
    return lines


def _print_lengths(console: Console, tally: Tally) -> None:
    """Print a histogram of the games' lengths."""
    shortest = min(tally.lengths)
    longest = max(tally.lengths)
    step = ceil((longest - shortest + 1) / HISTOGRAM_ROWS)
    bins: Counter[int] = Counter()  # the games, by the least length of their bin
    for length, count in tally.lengths.items():
        bins[length - (length - shortest) % step] += count
    rows = []
    for low in range(shortest, longest + 1, step):
        high = min(low + step - 1, longest)
        bar = "#" * ceil(BAR_WIDTH * bins[low] / max(bins.values()))
        rows.append((str(low) if low == high else f"{low}-{high}", bar, f"{bins[low]:,}"))
    console.print("", table(("Plies", "", "games"), rows, words=2))


def _print_first_moves(console: Console, tally: Tally, rules: Rules | None) -> None:
    """Print a board with X's mean score after each first move."""
    scores = tally.first_move_grid(rules)

    def cell(at: int) -> Text:
        """Draw a cell's score, or a dot if no game began there."""
        score = scores.flat[at]
        if np.isnan(score):
            return Text("  . ", "dim")
        colour = ""
        if score > GOOD_SCORE:
            colour = "green"
        elif score < BAD_SCORE:
            colour = "red"
        return Text(f"{100 * score:3.0f} ", colour)

    by = (
        "by the piece that it moves first"
        if rules and rules.moves_pieces
        else "after each first move"
    )
    console.print(f"\nX's score {by}, in percent; a draw counts half.\n")
    if rules:  # each cell is drawn 4 characters wide
        console.print(grid(*axes(rules), 4, cell, rules), end="")
    else:  # the game is unknown, so the columns and rows are numbered
        down, across = ([*map(str, range(count))] for count in scores.shape)
        console.print(grid(across, down, 4, cell), end="")


def _print_next_moves(console: Console, moves: list[Report], side: str) -> None:
    """Print how the games went after each next move, which is `side`'s."""
    rows = (
        (
            each["move"],
            *(f"{each[key]:,}" for key in ("games", *RESULTS)),
            "" if each["score"] is None else share_text(each["score"], 1),
            " to ".join(share_text(bound, 1) for bound in each["interval"]),
        )
        for each in moves
    )
    headings = "Next", "games", *RESULTS.values(), f"{side}'s score", "95% interval"
    console.print("", table(headings, rows))
    console.print("\nA score says how these players fared after a move, and not how good it is.")
