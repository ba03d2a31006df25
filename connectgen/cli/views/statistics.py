"""What `generate` and `stats` print."""

from collections import Counter
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from connectgen.analysis.captions import share_text, variety_text
from connectgen.analysis.statistics import Tally
from connectgen.analysis.variety import percent
from connectgen.cli import terminal
from connectgen.cli.terminal import short, table
from connectgen.cli.views.board import axes, grid
from connectgen.games.spec import Rules
from connectgen.selfplay.driver import MOST_DRAWS
from connectgen.selfplay.settings import Settings

RESULTS = {"x_wins": "X wins", "o_wins": "O wins", "draws": "Draws"}
MOST_PAIRINGS = 100  # with more, as among real players, only `--json` lists them
HISTOGRAM_ROWS = 16
BAR_WIDTH = 40


def print_summary(
    console: Console,
    report: dict[str, Any],
    rules: Rules | None,
    caption: str,
    more: dict[str, str],
) -> None:
    """Print a report's shares under its title and `caption`, and then `more` lines by name."""
    games = report["games"]
    title = terminal.amount(games, "game") + (f" of {rules}" if rules else "")
    console.print(f"{title}.", style="bold")
    if caption:
        console.print(short(caption), style="bold")
    console.print()
    lines = _print_results(console, report) if games else {}
    for name, line in (lines | more).items():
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


def _print_results(console: Console, report: dict[str, Any]) -> dict[str, str]:
    games = report["games"]
    decisive = report["x_wins"] + report["o_wins"]
    with_result = max(games - report["no_result"], 1)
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
    distinct = (
        f"{terminal.amount(report['distinct'], 'game')} ({percent(report['distinct'] / games)})"
    )
    lines = {
        "Length": "{mean_plies:.1f} plies on average, from {min_plies} to {max_plies}".format(
            **report
        ),
        "Distinct": distinct if report["distinct_exact"] else f"about {distinct}, an estimate",
    }
    if report["variety"] is not None:
        lines["Variety"] = variety_text(report)
    return lines


def print_lengths(console: Console, tally: Tally) -> None:
    shortest = min(tally.lengths)
    longest = max(tally.lengths)
    step = -(-(longest - shortest + 1) // HISTOGRAM_ROWS)
    bins: Counter[int] = Counter()
    for length, count in tally.lengths.items():
        bins[length - (length - shortest) % step] += count
    rows = (
        (
            "-".join(map(str, sorted({low, min(low + step - 1, longest)}))),
            "#" * -(-BAR_WIDTH * bins[low] // max(bins.values())),
            f"{bins[low]:,}",
        )
        for low in range(shortest, longest + 1, step)
    )
    console.print("", table(("Plies", "", "games"), rows, words=2))


def print_first_moves(console: Console, tally: Tally, rules: Rules | None) -> None:
    scores = tally.first_move_grid(rules)

    def cell(at: int) -> Text:
        score = scores.flat[at]
        if np.isnan(score):
            return Text(".".rjust(3) + " ", "dim")
        return Text(
            f"{100 * score:3.0f} ", "green" if score > 0.55 else "red" if score < 0.45 else ""
        )

    console.print("\nX's score after each first move, in percent; a draw counts half.\n")
    if rules:
        console.print(grid(*axes(rules), 4, cell, rules), end="")
    else:  # only the hashes are known: a across, and b down
        down, across = ([*map(str, range(count))] for count in scores.shape)
        console.print(grid(across, down, 4, cell), end="")


def print_next_moves(console: Console, moves: list[dict[str, Any]], side: str) -> None:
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
