from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, number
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
    from connectgen.jobs.review import Judge, Review, worst_moves
    from connectgen.storage.reading.batches import merged_batches, read_game
    from connectgen.storage.reading.datasets import open_datasets
    from connectgen.storage.reading.merging import required_rules, total_games

    spec, game, tally = parse_player(player), optional_number("--index", index), Review()
    plies = whole_number("--min-ply", min_ply), optional_number("--max-ply", max_ply)
    with open_datasets(inputs, stated) as datasets, terminal.progress() as progress:
        if game is not None and datasets[1:]:
            raise UsageError("--index takes one dataset")
        rules, worst = required_rules(datasets), {}
        judge = Judge(spec, rules, whole_number("--seed", seed), *plies, skip_unsolved)
        batches = merged_batches(datasets, 1) if game is None else [read_game(datasets[0], game)]
        for judged in judge.moves_of(batches, workers):
            tally.add(judged)
            progress(tally.games, total_games(datasets, roughly=True))
            worst = {} if game is None else {"worst": worst_moves(rules, judged)}
    report = {"judge": spec.label} | tally.to_json() | worst
    if as_json:
        terminal.print_json(report)
    else:
        from connectgen.cli.views.review import print_review

        print_review(terminal.console(), report)
