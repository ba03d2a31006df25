from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, option, value
from connectgen.core.errors import RunError, UsageError
from connectgen.core.numbers import whole_number
from connectgen.selfplay.settings import make_settings, parse_players

if TYPE_CHECKING:
    from connectgen.analysis.standings import Standings

SPRT_GAMES = "100k"


def match(
    *,
    player: Annotated[
        list[str], options.player_option("-p", "--player", "--skill", help="Give two or more.")
    ],
    games: Annotated[
        str | None,
        option(
            "-n",
            "--games",
            help=f"Games for each pair, both colours together (100; with --sprt, {SPRT_GAMES}).",
            metavar="N",
        ),
    ] = None,
    sprt: Annotated[
        str | None, value("ELO0,ELO1", "Stop once it is clear which lead the first player has.")
    ] = None,
    forfeit: Annotated[
        bool, flag("--forfeit", "An outside engine that fails loses that game, and starts again.")
    ] = False,
    rules: options.PlayedRules,
    opening: options.Opening = None,
    openings: options.OpeningsFile = None,
    targets: options.KeepTargets = False,
    seed: options.Seed = None,
    output: Annotated[list[str] | None, options.OUTPUT] = None,
    output_format: options.Format = None,
    workers: options.Workers,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Play a round robin, and rate the players.

    \b
    Examples:
      connectgen match connect4 -p 3 -p 5 -p mcts:sims=500 -n 200
      connectgen match othello -p mcts:sims=400 -p 5 --sprt 0,20
    """
    from connectgen.cli.views.standings import sprt_state
    from connectgen.jobs.match import new_standings, play_match
    from connectgen.jobs.playing import opened
    from connectgen.storage.writing.outputs import Destination

    names = output or []
    options.check_stdout(names, output_format, as_json)
    count = whole_number("-n/--games", games or (SPRT_GAMES if sprt else 100), least=1)
    common = replace(make_settings(rules, seed=seed, targets=targets), forfeit=forfeit)
    entrants = parse_players(player)
    standings = new_standings(
        entrants, opened(common, opening, openings, entrants), _parse_elos(sprt)
    )
    test, destination = standings.sprt, Destination(names, output_format, force)
    try:
        with terminal.progress(note=lambda: sprt_state(test) if test else "") as progress:
            play_match(standings, count, destination, workers, progress)
    except (KeyboardInterrupt, RunError):
        if standings.played:
            terminal.log.info("The match was cut short. The standings so far:")
            _report(standings, as_json, "-" in names)
        raise
    _report(standings, as_json, "-" in names)
    if standings.written:
        terminal.log.info("Wrote %s.", terminal.files(standings.written))


def _parse_elos(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(",")]
    except ValueError:
        raise UsageError(f"--sprt takes two Elo differences, such as 0,10, not {text!r}") from None


def _report(standings: "Standings", as_json: bool, to_stderr: bool) -> None:
    from connectgen.cli.views.standings import print_standings

    if as_json:
        terminal.print_json(standings.to_json())
    else:
        print_standings(terminal.console(to_stderr), standings)
    standings.warn_of_repeats()
