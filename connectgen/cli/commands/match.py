"""`match`, which plays a round robin and prints its standings, even if it is cut short.

`--sprt` is the sequential probability ratio test, which ends a match of two players once the result
is clear. Types such as `Opening` stand for options that commands share: see `cli/options.py`.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import terminal
from connectgen.cli.options import (
    PLAYER_FLAGS,
    Balance,
    Count,
    Force,
    Format,
    Json,
    KeepTargets,
    Opening,
    OpeningsFile,
    Outputs,
    PlayedRules,
    Seed,
    Workers,
    check_stdout,
    flag,
    games_option,
    player_option,
    value,
)
from connectgen.cli.terminal import files, new_console, print_json
from connectgen.core.errors import RunError, log
from connectgen.core.numbers import numbers_in, whole_number
from connectgen.selfplay.settings import make_settings, parse_players

if TYPE_CHECKING:
    from connectgen.selfplay.standings import Standings

SPRT_GAMES = "100k"  # only a cap, since the test usually stops far sooner


def match(
    *,
    player: Annotated[list[str], player_option(*PLAYER_FLAGS, help="Give two or more.")],
    games: Annotated[
        Count,
        games_option(
            f"Games for each pair, both colours together (100; with --sprt, {SPRT_GAMES})."
        ),
    ] = None,
    sprt: Annotated[
        str | None, value("ELO0,ELO1", "Stop once it is clear which lead the first player has.")
    ] = None,
    forfeit: Annotated[
        bool, flag("--forfeit", "An outside engine that fails loses that game, and starts again.")
    ] = False,
    rules: PlayedRules,
    opening: Opening = None,
    openings: OpeningsFile = None,
    balance: Balance = None,
    targets: KeepTargets = False,
    seed: Seed = None,
    output: Outputs = None,
    output_format: Format = None,
    workers: Workers,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Play a round robin, and rate the players.

    \b
    Examples:
      connectgen match connect4 -p 3 -p 5 -p mcts:sims=500 -n 200
      connectgen match othello -p mcts:sims=400 -p 5 --sprt 0,20
    """
    from connectgen.datasets.writing.outputs import Destination
    from connectgen.jobs.match import new_standings, play_match
    from connectgen.selfplay.openings import opened

    names = output or []
    check_stdout(names, output_format, as_json)
    count = whole_number("games", games or (SPRT_GAMES if sprt else 100), least=1)
    # The settings that every pair of players shares. `opened` then adds how their games begin.
    common = replace(make_settings(rules, seed=seed, targets=targets), forfeit=forfeit)
    entrants = parse_players(player, rules)
    elos = None
    if sprt is not None:
        elos = numbers_in(sprt) or []  # an empty list is refused, with advice
    standings = new_standings(entrants, opened(common, opening, openings, balance, entrants), elos)
    destination = Destination(names, output_format, force)
    try:
        with terminal.progress(note=lambda: str(standings.sprt or "")) as progress:
            play_match(standings, count, destination, workers, progress)
    except (KeyboardInterrupt, RunError):
        if standings.played:
            log.info("The match was cut short. The standings so far:")
            _report(standings, as_json, "-" in names)
        raise
    _report(standings, as_json, "-" in names)
    if standings.written:
        log.info("Wrote %s.", files(standings.written))


def _report(standings: "Standings", as_json: bool, to_stderr: bool) -> None:
    """Print the standings, on stderr if the games took stdout, and then any warning."""
    if as_json:
        print_json(standings.to_json())
    else:
        from connectgen.cli.views.standings import print_standings

        print_standings(new_console(to_stderr), standings)
    standings.warn_of_repeats()  # if many of the games are the same
