import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from connectgen.cli import options, terminal
from connectgen.cli.options import flag, option, value
from connectgen.core.errors import UsageError
from connectgen.core.numbers import game_range, optional_number
from connectgen.selfplay.settings import DEFAULT_GAMES, make_settings

if TYPE_CHECKING:
    from connectgen.jobs.generate import Generated


HELD_BACK = {
    "disk": "the disk: Parquet and .zst files are the smallest",
    "output": "its output: workers write plain files themselves, and a folder if it is the only -o",
}


def generate(
    *,
    games: Annotated[
        str | None, option("-n", "--games", help="Such as 1000, 1e6 or 1M (100k).", metavar="N")
    ] = None,
    output: Annotated[list[str] | None, options.OUTPUT] = None,
    rules: options.PlayedRules,
    players: options.Players,
    opening: options.Opening = None,
    openings: options.OpeningsFile = None,
    targets: options.KeepTargets = False,
    seed: options.Seed = None,
    start: Annotated[str | None, value("I", "The first game's number (0).")] = None,
    workers: options.Workers,
    no_output: Annotated[bool, flag("--no-output", "Only count the games.")] = False,
    output_format: options.Format = None,
    force: options.Force = False,
    resume: options.Resume = False,
    part_size: options.PartSize = None,
    shard: Annotated[str | None, value("K/N", "Write the Kth of N shares of a folder.")] = None,
    cluster: Annotated[
        str | None, value("ADDRESS", "Write a folder on this Dask scheduler.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Play games, write them, and print their statistics.

    \b
    Examples:
      connectgen generate --board 10x10 -n 1M -o games.csv -o games.parquet
      connectgen generate go --skill 3 -n 100k --no-output
      connectgen generate connect4 -p shuffle -n 100M --seed 7 -o big/ --resume
    """
    from connectgen.jobs import generate as job
    from connectgen.jobs.generate_folder import FolderPlan, generate_folder
    from connectgen.jobs.playing import opened
    from connectgen.storage.paths import is_folder_name
    from connectgen.storage.writing.outputs import Destination

    names, size = output or [], optional_number("--part-size", part_size, least=1)
    folders = [name for name in names if is_folder_name(name)]
    if no_output and names:
        raise UsageError("--no-output cannot go with -o")
    if (size and not folders) or ((resume or shard or cluster) and (names[1:] or not folders)):
        raise UsageError("--resume, --part-size, --shard and --cluster need one folder: -o NAME/")
    if shard and seed is None:
        raise UsageError("--shard needs --seed, so that all shards play the same dataset")
    options.check_stdout(names, output_format, as_json, may_name_default=not no_output)

    plan = None
    if folders and not names[1:]:
        plan = FolderPlan(Path(names[0]), size, force, resume, _parse_shard(shard), cluster)
    count, first = games or DEFAULT_GAMES, start or 0
    if plan and (begun := plan.begun()) and begun.runs:
        seed = begun.runs[0].seed if seed is None else seed
        count, first = games or begun.count, start or begun.runs[0].start
        opening = begun.runs[0].opening if opening is None and openings is None else opening
    settings = make_settings(rules, **players, seed=seed, targets=targets)
    settings = opened(settings, opening, openings)
    numbers = game_range(count, first)
    if not names and not no_output:
        names = [job.default_name(settings, numbers, output_format or "parquet")]

    with terminal.progress() as progress:
        if plan:
            run = generate_folder(settings, numbers, plan, workers, progress)
        else:
            destination = Destination(names, output_format, force, size)
            run = job.generate(settings, numbers, destination, workers, progress)
    if as_json or not terminal.quiet:
        _report(run, as_json, to_stderr="-" in names)


def _parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard takes K/N, with K from 1 to N, such as 3/8, not {text!r}")
    return int(found[1]), int(found[2])


def _report(run: "Generated", as_json: bool, to_stderr: bool) -> None:
    from connectgen.analysis.variety import warn_of_repeats

    report, settings = run.to_json(), run.settings
    if as_json:
        terminal.print_json(report)
    else:
        from connectgen.cli.views.statistics import describe_opening, print_summary

        speed = f"{terminal.figure(run.ms_per_game)} ms a game"
        rate = f"{terminal.figure(report['games_per_second'])} games a second"
        more = {
            "Opening": describe_opening(settings),
            "Seed": str(settings.seed),
            "Speed": f"{speed}; {rate} over {run.seconds:.2f} s"
            if run.played
            else "nothing to play",
        } | ({"Written": terminal.files(run.written)} if run.written else {})
        print_summary(terminal.console(to_stderr), report, settings.rules, more)
    warn_of_repeats(report, settings.rules, map(str, settings.players), settings.opening)
    if run.held_back_by:
        terminal.log.info("The run was held back by %s.", HELD_BACK[run.held_back_by])
