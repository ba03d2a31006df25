from typing import Annotated, Any

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, number
from connectgen.cli.terminal import amount, short, table
from connectgen.core.errors import UsageError
from connectgen.core.numbers import optional_number, whole_number
from connectgen.players.spec import parse_player


def review(
    *,
    inputs: options.Inputs,
    player: Annotated[
        str, options.player_option("-p", "--player", help="Who judges, such as master or perfect.")
    ],
    index: Annotated[str | None, number("Only this game, with its worst moves.")] = None,
    min_ply: Annotated[int, number("The first ply to judge.")] = 0,
    max_ply: Annotated[int | None, number("The last ply to judge.")] = None,
    skip_unsolved: Annotated[
        bool, flag("--skip-unsolved", "Leave out moves that are too hard for perfect.")
    ] = False,
    seed: Annotated[int, number("For ties and playouts.")] = 0,
    stated: options.StatedInputs,
    workers: options.Workers,
    as_json: options.Json = False,
) -> None:
    """Judge every move of recorded games.

    \b
    Examples:
      connectgen review games.parquet -p perfect --min-ply 12
      connectgen review WTH_2021.pgn -p master --index 7
    """
    from connectgen.datasets.reading.batches import (
        merged_batches,
        read_game,
        required_rules,
        total_games,
    )
    from connectgen.datasets.reading.datasets import open_datasets
    from connectgen.jobs.review import Review, Reviewer, worst_moves

    spec = parse_player(player)
    game = optional_number("index", index)
    tally = Review()
    plies = whole_number("min_ply", min_ply), optional_number("max_ply", max_ply)
    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        if game is not None and datasets[1:]:
            raise UsageError("--index takes one dataset")
        rules = required_rules(datasets)
        worst = {}
        spec = spec.for_rules(rules)
        judge = Reviewer(spec, rules, whole_number("seed", seed), *plies, skip_unsolved)
        batches = merged_batches(datasets, 1) if game is None else [read_game(datasets[0], game)]
        for judged in judge.moves_of(batches, workers):
            tally.add(judged)
            progress(tally.games, total_games(datasets, roughly=True))
            worst = {} if game is None else {"worst": worst_moves(rules, judged)}
    report = {"judge": spec.label} | tally.to_json() | worst
    if as_json:
        terminal.print_json(report)
    else:
        print_review(report)


MOST_PLAYERS = 30  # with more, only `--json` lists them all


def print_review(report: dict[str, Any]) -> None:
    console = terminal.console()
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
