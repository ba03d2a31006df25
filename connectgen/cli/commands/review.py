"""`review`, which prints how well each player of recorded games played.

The *judge*, which is any player, values the position before and after each move. A move's *loss* is
how far that value falls, and a *blunder* is a large loss. `master` and `perfect` are players.
"""

from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.options import (
    Count,
    Inputs,
    Json,
    JudgeSeed,
    StatedInputs,
    Workers,
    flag,
    number,
    player_option,
)
from connectgen.cli.terminal import amount, new_console, print_json, table
from connectgen.jobs import Report
from connectgen.jobs.printable import short

MOST_PLAYERS = 30  # with more, only `--json` lists them all


def review(
    *,
    inputs: Inputs,
    player: Annotated[
        str, player_option("-p", "--player", help="Who judges, such as master or perfect.")
    ],
    index: Annotated[Count, number("Only this game, with its worst moves.")] = None,
    min_ply: Annotated[int, number("The first ply to judge.")] = 0,
    max_ply: Annotated[int | None, number("The last ply to judge.")] = None,
    skip_unsolved: Annotated[
        bool, flag("--skip-unsolved", "Leave out moves that are too hard for perfect.")
    ] = False,
    seed: JudgeSeed = 0,
    stated: StatedInputs,
    workers: Workers,
    as_json: Json = False,
) -> None:
    """Judge every move of recorded games.

    \b
    Examples:
      connectgen review games.parquet -p perfect --min-ply 12
      connectgen review WTH_2021.pgn -p master --index 7
    """
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.jobs import review as job

    request = job.Request(player, index, min_ply, max_ply, skip_unsolved, seed)
    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        report = job.review(datasets, request, workers, progress)
    if as_json:
        print_json(report)
    else:
        _print_review(report)


def _print_review(report: Report) -> None:
    """Print the rates of the players with the most moves, and then any list of worst moves."""
    console = new_console()
    console.print(f"{amount(report['games'], 'game')}, judged by {short(report['judge'])}.\n")
    players = sorted(report["players"].items(), key=lambda each: -each[1]["moves"])
    rows = []
    for name, rates in sorted(players[:MOST_PLAYERS]):
        row = [short(name), f"{rates['moves']:,}", f"{rates['best']:.1%}"]
        if rates["blunders"] is not None:  # it is None if the judge gave no values
            row += [f"{rates['blunders']:.2%}", f"{rates['mean_loss']:.3f}"]
        rows.append(row)
    console.print(table(("Player", "moves", "best", "blunders", "mean loss"), rows))
    if unvalued := sum(rates["unvalued"] for _, rates in players):
        console.print(
            f"The judge gave no value before or after {amount(unvalued, 'move')}, so blunders and "
            "mean loss leave those out."
        )
    if others := len(players[MOST_PLAYERS:]):
        console.print(f"--json lists {amount(others, 'more player')}, with fewer moves.")
    console.print("\nA lost position has no blunder left to make, so weak players' rates run low.")
    if report.get("worst"):  # which only a report on one game has
        moves = (
            [str(move[key]) for key in ("ply", "side", "move", "better")]
            + [f"{move[key]:.2f}" for key in ("before", "after")]
            for move in report["worst"]
        )
        headings = "Ply", "side", "played", "better", "value before", "after"
        console.print("", table(headings, moves, words=4))
    elif "worst" in report:
        console.print("The judge finds no move that loses any value.")
