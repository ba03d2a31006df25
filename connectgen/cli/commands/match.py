from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import option
from connectgen.core.numbers import choose_seed, whole_number
from connectgen.players.spec import parse_player


def match(
    *,
    player: Annotated[
        list[str], options.player_option("-p", "--player", "--skill", help="Give two or more.")
    ],
    games: Annotated[
        str,
        option("-n", "--games", help="Games for each pair, both colours together.", metavar="N"),
    ] = "100",
    rules: options.PlayedRules,
    opening: options.Opening = 0,
    seed: options.Seed = None,
    output: Annotated[list[str] | None, options.OUTPUT] = None,
    output_format: options.Format = None,
    workers: options.Workers,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Play a round robin, and rate the players.

    \b
    Example:
      connectgen match connect4 -p 3 -p 5 -p mcts:sims=500 -n 200 --opening 2
    """
    from connectgen.jobs import match as job
    from connectgen.storage.outputs import Destination

    names = output or []
    options.check_stdout(names, output_format, as_json)
    with terminal.progress() as progress:
        standings = job.match(
            rules,
            [parse_player(spec) for spec in player],
            whole_number("-n/--games", games, least=1),
            whole_number("--opening", opening),
            choose_seed(seed),
            Destination(names, output_format, force),
            workers,
            progress,
        )
    if as_json:
        terminal.print_json(standings.to_json())
    else:
        from connectgen.cli.views.standings import print_standings

        print_standings(terminal.console(stderr="-" in names), standings, rules)
    if standings.written:
        terminal.log.info("Wrote %s.", terminal.files(standings.written))
