from typing import Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import number, option
from connectgen.core.numbers import optional_number
from connectgen.selfplay.settings import make_settings


def bench(
    *,
    rules: options.PlayedRules,
    players: options.Players,
    opening: options.Opening = None,
    games: Annotated[
        str | None,
        option("-n", "--games", help="Games for each row. Default: a second's worth.", metavar="N"),
    ] = None,
    seed: Annotated[int, number("Which games to time.")] = 0,
    workers: options.Workers,
    as_json: options.Json = False,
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
        rows = [timing._asdict() for timing in timings]
        terminal.print_json(
            {
                "machine": job.machine(),
                "compile_seconds": compiling,
                "opening": settings.opening,
                "balanced": bool(settings.balancer),
                "rows": rows,
            }
        )
        return
    (run,) = settings.manifest(range(0)).runs
    who = players_sentence(run.players_x, run.players_o, [run], Tally())
    console = terminal.console()
    console.print(terminal.short(f"{rules}. {who}"))
    console.print(f"{job.machine()}\nCompiling, or loading the compiled code: {compiling:.2f} s\n")
    headings = ["", "workers", "games", "ms a game", "games a second", "ns a move"]
    has_shares = any(row.parent_share for row in timings)
    cells = (
        (
            *(row.work, str(row.workers), f"{row.games:,}", *map(terminal.figure, row[3:6])),
            *((f"{row.parent_share:.1%}", f"{row.workers_fed:,}") if row.parent_share else ()),
        )
        for row in timings
    )
    console.print(terminal.table(headings + ["main process", "most workers"] * has_shares, cells))
    if has_shares:
        console.print(
            "\nThe main process collects the workers' games. Its share of all the CPU time limits "
            "how many workers an output can keep busy."
        )
