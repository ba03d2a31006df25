from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, option, value
from connectgen.cli.terminal import figure, short, table
from connectgen.core.errors import RunError, log
from connectgen.core.numbers import numbers_in, whole_number
from connectgen.selfplay.settings import make_settings, parse_players

if TYPE_CHECKING:
    from connectgen.selfplay.standings import Standings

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
    balance: options.Balance = None,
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
    from connectgen.datasets.writing.outputs import Destination
    from connectgen.jobs.match import new_standings, play_match
    from connectgen.selfplay.openings import opened

    names = output or []
    options.check_stdout(names, output_format, as_json)
    count = whole_number("games", games or (SPRT_GAMES if sprt else 100), least=1)
    common = replace(make_settings(rules, seed=seed, targets=targets), forfeit=forfeit)
    entrants = parse_players(player, rules)
    standings = new_standings(
        entrants,
        opened(common, opening, openings, balance, entrants),
        None if sprt is None else numbers_in(sprt) or [],
    )
    test = standings.sprt
    destination = Destination(names, output_format, force)
    try:
        with terminal.progress(note=lambda: str(test or "")) as progress:
            play_match(standings, count, destination, workers, progress)
    except (KeyboardInterrupt, RunError):
        if standings.played:
            log.info("The match was cut short. The standings so far:")
            _report(standings, as_json, "-" in names)
        raise
    _report(standings, as_json, "-" in names)
    if standings.written:
        log.info("Wrote %s.", terminal.files(standings.written))


def _report(standings: "Standings", as_json: bool, to_stderr: bool) -> None:

    if as_json:
        terminal.print_json(standings.to_json())
    else:
        print_standings(standings, to_stderr)
    standings.warn_of_repeats()


def print_standings(standings: "Standings", to_stderr: bool) -> None:
    from connectgen.analysis.captions import caveats
    from connectgen.cli.views.statistics import describe_opening

    console = terminal.console(to_stderr)
    common = standings.common
    rules = standings.common.rules
    names = [short(name) for name in standings.names]
    report = standings.to_json()
    places = range(len(names))
    cross = [["-"] * len(names) for _ in names]
    for pair in standings.played:
        score = pair.score
        cross[pair.first][pair.second] = f"{100 * score:.0f}"
        cross[pair.second][pair.first] = f"{100 - 100 * score:.0f}"
    games = standings.pairs[0].games
    console.print(f"{rules}. {games:,} games a pair, seed {common.seed}.", style="bold")
    console.print(f"Opening: {describe_opening(common)}.")
    for caveat in caveats(standings.tally):
        console.print(caveat)
    console.print()

    letters = [chr(ord("a") + place) if len(names) <= 26 else str(place + 1) for place in places]
    columns = zip(letters, names, standings.ratings, standings.ms_per_move, cross, strict=True)
    rows = (
        (letter, name, f"{elo:+.0f}", figure(ms), *row) for letter, name, elo, ms, row in columns
    )
    console.print(table(("", "Player", "Elo", "ms a move", *letters), rows, words=2))
    console.print("\nEach row's score in percent against each column; a draw counts half.\n")

    counts = "wins", "draws", "losses", "distinct"
    headings = ["Pair", *counts, "score", "95% interval", "mean margin"]
    pairs = [
        [
            f"{letters[pair.first]} v {letters[pair.second]}",
            *(f"{result[key]:,}" for key in counts),
            f"{result['score']:.1%}",
            "{:.1%} to {:.1%}".format(*result["interval"]),
            "" if pair.mean_margin is None else f"{pair.mean_margin:+.1f}",
        ]
        for pair, result in zip(standings.played, report["pairs"], strict=True)
    ]
    shown = slice(None if rules.has_margin else -1)
    console.print(table(headings[shown], (row[shown] for row in pairs)))

    if report["forfeits"]:
        console.print(f"\nForfeits: {report['forfeits']:,} of these games, each counted as a loss.")
    if sprt := standings.sprt:
        low, high = sprt.elos
        verdicts = {
            "H1": f"H1: a's lead over b is more than {low:g} Elo",
            "H0": f"H0: a's lead over b, if it has one, is less than {high:g} Elo",
            None: "No verdict: the games repeat" if sprt.ran_dry else "No verdict yet: raise -n",
        }
        seen = f"distinct pairs {sprt.counts.tolist()}"
        console.print(f"\nSPRT: {sprt}, {seen}. {verdicts[sprt.verdict]}.")
