"""What `review` prints."""

from typing import Any

from rich.console import Console

from connectgen.cli.terminal import amount, short, table

MOST_PLAYERS = 30  # with more, only `--json` lists them all


def print_review(console: Console, report: dict[str, Any]) -> None:
    console.print(f"{amount(report['games'], 'game')}, judged by {short(report['judge'])}.\n")
    players = sorted(report["players"].items(), key=lambda each: -each[1]["moves"])
    rows = (
        (
            short(name),
            f"{own['moves']:,}",
            f"{own['best']:.1%}",
            *(("", "") if own["blunders"] is None else _losses(own)),
        )
        for name, own in sorted(players[:MOST_PLAYERS])
    )
    console.print(table(("Player", "moves", "best", "blunders", "mean loss"), rows))
    if unvalued := sum(own["unvalued"] for _, own in players):
        console.print(
            f"The judge gave no value before or after {amount(unvalued, 'move')}, so blunders and "
            "mean loss leave those out."
        )
    if others := len(players[MOST_PLAYERS:]):
        console.print(f"--json lists {amount(others, 'more player')}, with fewer moves.")
    console.print("\nA lost position has no blunder left to make, so weak players' rates run low.")
    if report.get("worst"):
        moves = (
            [str(move[key]) for key in ("ply", "side", "move", "better")]
            + [f"{move[key]:.2f}" for key in ("before", "after")]
            for move in report["worst"]
        )
        headings = "Ply", "side", "played", "better", "value before", "after"
        console.print("", table(headings, moves, words=4))
    elif "worst" in report:
        console.print("The judge finds no move that loses any value.")


def _losses(own: dict[str, float]) -> tuple[str, str]:
    return f"{own['blunders']:.2%}", f"{own['mean_loss']:.3f}"
