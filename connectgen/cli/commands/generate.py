"""`generate`, which plays games and prints their summary.

Types such as `Players` and `Folders` stand for options that commands share: see `cli/options.py`.
Games are numbered from `--start`, and `job.plan` returns the range of `numbers` to play.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import terminal
from connectgen.cli.options import (
    Balance,
    Count,
    Folders,
    Force,
    Format,
    Json,
    KeepTargets,
    Opening,
    OpeningsFile,
    Outputs,
    PlayedRules,
    Players,
    Seed,
    Workers,
    check_stdout,
    flag,
    games_option,
    value,
)
from connectgen.cli.terminal import figure, files, new_console, print_json
from connectgen.core.errors import UsageError, log

if TYPE_CHECKING:
    from connectgen.jobs.generate import Generated


# What to say of a run whose workers had to wait, by the cause.
HELD_BACK = {
    "disk": "the disk: Parquet and .zst files are the smallest",
    "output": "its output: Parquet is the smallest, and workers write a folder themselves",
}


def generate(
    *,
    games: Annotated[Count, games_option("Such as 1000, 1e6 or 1M (100k).")] = None,
    output: Outputs = None,
    rules: PlayedRules,
    players: Players,
    opening: Opening = None,
    openings: OpeningsFile = None,
    balance: Balance = None,
    targets: KeepTargets = False,
    seed: Seed = None,
    start: Annotated[str | None, value("I", "The first game's number (0).")] = None,
    workers: Workers,
    no_output: Annotated[bool, flag("--no-output", "Only count the games.")] = False,
    output_format: Format = None,
    force: Force = False,
    folders: Folders,
    as_json: Json = False,
) -> None:
    """Play games, write them, and print their statistics.

    \b
    Examples:
      connectgen generate --board 10x10 -n 1M -o games.csv -o games.parquet
      connectgen generate go --skill 3 -n 100k --no-output
      connectgen generate connect4 -p shuffle -n 100M --seed 7 -o big/ --resume
    """
    from connectgen.datasets.writing.outputs import Destination
    from connectgen.jobs import generate as job

    names = output or []
    if no_output and names:
        raise UsageError("--no-output cannot go with -o")
    check_stdout(names, output_format, as_json, may_name_default=not no_output)
    destination = Destination(names, output_format, force, **folders)
    settings, numbers = job.plan(
        rules,
        destination,
        games,
        start,
        opening,
        openings,
        balance,
        seed,
        targets=targets,
        **players,
    )
    if not names and not no_output:
        name = job.default_name(settings, numbers, output_format or "parquet")
        destination = replace(destination, names=[name])
    with terminal.progress() as progress:
        run = job.generate(settings, numbers, destination, workers, progress)
    if as_json or not terminal.quiet:
        _report(run, as_json, to_stderr="-" in names)


def _report(run: "Generated", as_json: bool, to_stderr: bool) -> None:
    """Print the run's summary, on stderr if the games took stdout, and then any warnings."""
    from connectgen.selfplay.advice import warn_of_repeats

    report = run.to_json()
    settings = run.settings
    if as_json:
        print_json(report)
    else:
        from connectgen.analysis.captions import caption
        from connectgen.cli.views.statistics import describe_opening, print_summary

        # Further lines for the summary, by their labels.
        more = {
            "Opening": describe_opening(settings),
            "Seed": str(settings.seed),
            "Speed": "nothing to play",  # as when a resumed folder is already complete
        }
        if run.played:
            more["Speed"] = (
                f"{figure(run.ms_per_game)} ms a game on one core; "
                f"{figure(report['games_per_second'])} games a second in all, "
                f"over {run.seconds:.2f} s"
            )
        if run.written:
            more["Written"] = files(run.written)
        who = caption(run.statistics.tally, run.runs)
        print_summary(new_console(to_stderr), report, settings.rules, who, more)
    warn_of_repeats(report, settings.rules, map(str, settings.players), settings.opening)
    if run.held_back_by:
        log.info("The run was held back by %s.", HELD_BACK[run.held_back_by])
