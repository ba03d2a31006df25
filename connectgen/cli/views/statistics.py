"""What `generate` and `stats` print."""

from collections import Counter
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from connectgen.analysis.statistics import Tally
from connectgen.analysis.variety import percent
from connectgen.cli import terminal
from connectgen.cli.terminal import short, table
from connectgen.cli.views.board import axes, grid
from connectgen.games.spec import Rules
from connectgen.selfplay.settings import Settings

RESULTS = {"x_wins": "X wins", "o_wins": "O wins", "draws": "Draws"}
MOST_PAIRINGS = 100  # with more, as among real players, only `--json` lists them
HISTOGRAM_ROWS, BAR_WIDTH = 16, 40


def print_summary(
    console: Console, report: dict[str, Any], rules: Rules | None, more: dict[str, str]
) -> None:
    games, pairings = report["games"], report["pairings"]
    title = terminal.amount(games, "game") + (f" of {rules}" if rules else "")
    if len(pairings) == 1:
        title += short(f". X is {pairings[0]['player_x']}, O is {pairings[0]['player_o']}")
    console.print(f"{title}.\n", style="bold")
    lines = _print_results(console, report) if games else {}
    for name, line in (lines | more).items():
        console.print(f"{name:<10}{line}")


def describe_opening(settings: Settings) -> str:
    if settings.openings:
        return "taken in turn from --openings"
    if not settings.opening:
        return "none: the players choose every move"
    plies = "ply is" if settings.opening == 1 else f"{settings.opening} plies are"
    if settings.balancer:
        return f"the first {plies} random, and drawn again until level (--no-balance for any)"
    return f"the first {plies} random (--opening 0 for none)"


def _print_results(console: Console, report: dict[str, Any]) -> dict[str, str]:
    games, decisive = report["games"], report["x_wins"] + report["o_wins"]
    with_result = max(games - report["no_result"], 1)
    rows = [
        (
            name,
            f"{report[key]:,}",
            f"{report[key] / with_result:.2%}",
            "{:.2%} to {:.2%}".format(*report["intervals"][key]),
            f"{report[key] / decisive:.2%}" if decisive and key != "draws" else "",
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
                *(f"{pair[key] / pair['games']:.2%}" for key in RESULTS),
            )
            for pair in report["pairings"]
        )
        console.print(table(("X", "O", "games", *RESULTS.values()), pairings, words=2), "")
    distinct = f"{report['distinct']:,} ({percent(report['distinct'] / games)})"
    lines = {
        "Length": "{mean_plies:.1f} plies on average, from {min_plies} to {max_plies}".format(
            **report
        ),
        "Distinct": distinct if report["distinct_exact"] else f"about {distinct}, an estimate",
    }
    if report["variety"] is not None:
        lines["Variety"] = (
            f"{percent(report['variety'])} distinct positions at half the mean length"
        )
    return lines


def print_lengths(console: Console, tally: Tally) -> None:
    shortest, longest = min(tally.lengths), max(tally.lengths)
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
            "" if each["score"] is None else f"{each['score']:.1%}",
            "{:.1%} to {:.1%}".format(*each["interval"]),
        )
        for each in moves
    )
    headings = "Next", "games", *RESULTS.values(), f"{side}'s score", "95% interval"
    console.print("", table(headings, rows))
    console.print("\nA score says how these players fared after a move, and not how good it is.")
