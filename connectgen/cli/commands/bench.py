"""`bench`, which prints how fast this machine plays and writes games."""

from typing import Annotated

from connectgen.cli import terminal
from connectgen.cli.options import (
    Count,
    Json,
    Opening,
    PlayedRules,
    Players,
    Workers,
    games_option,
    number,
)
from connectgen.cli.terminal import figure, new_console, print_json, table
from connectgen.core.numbers import optional_number
from connectgen.jobs.printable import short
from connectgen.selfplay.settings import make_settings


def bench(
    *,
    rules: PlayedRules,
    players: Players,
    opening: Opening = None,
    games: Annotated[Count, games_option("Games for each row. Default: a second's worth.")] = None,
    seed: Annotated[int, number("Which games to time.")] = 0,
    workers: Workers,
    as_json: Json = False,
) -> None:
    """Time self-play on this machine.

    \b
    Example:
      connectgen bench go --skill 1
    """
    from connectgen.analysis.captions import players_sentence
    from connectgen.analysis.statistics import Tally
    from connectgen.jobs import bench as job
    from connectgen.selfplay.openings import opened

    settings = opened(make_settings(rules, **players, seed=seed), opening)
    count = optional_number("games", games, least=1)
    compiling = job.compile_seconds(settings)
    with terminal.progress("rows") as progress:
        timings = list(job.timings(settings, count, workers, progress))
    if as_json:
        print_json(
            {
                "machine": job.machine(),
                "compile_seconds": compiling,
                "opening": settings.opening,
                "balanced": bool(settings.balancer),
                "rows": [timing._asdict() for timing in timings],
            }
        )
        return
    (run,) = settings.manifest(range(0)).runs
    who = players_sentence(run.players_x, run.players_o, [run], Tally(alternates=rules.alternates))
    console = new_console()
    console.print(short(f"{rules}. {who}"))
    console.print(f"{job.machine()}\nCompiling, or loading the compiled code: {compiling:.2f} s\n")
    headings = ["", "workers", "games", "ms a game", "games a second", "ns a move"]
    cells = []
    for timing in timings:
        speeds = timing.ms_per_game, timing.games_per_second, timing.ns_per_move
        row = [timing.work, str(timing.workers), f"{timing.games:,}", *map(figure, speeds)]
        if timing.parent_share:
            row += [f"{timing.parent_share:.1%}", f"{timing.workers_fed:,}"]
        cells.append(row)
    has_shares = any(timing.parent_share for timing in timings)
    if has_shares:
        headings += ["main process", "most workers"]
    console.print(table(headings, cells))
    if has_shares:
        console.print(
            "\nThe main process collects the workers' games. Its share of all the CPU time limits "
            "how many workers an output can keep busy."
        )
