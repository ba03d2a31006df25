"""The `sweep` command: self-play under every combination of some rules, for one table of results.

A *run* is the games of one row. It is what `generate` plays with the same seed and opening. All the
runs share one pool of workers, and no game is kept.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from connectgen.analysis.comparison import Comparison, Row
from connectgen.analysis.statistics import Statistics
from connectgen.core.errors import Argument, Progress, UsageError, log, silent
from connectgen.core.numbers import choose_seed, game_range, whole_number
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.staging import Staged
from connectgen.games.combinations import Combinations, combine, each_value, require_few, value_of
from connectgen.games.spec import Option
from connectgen.jobs import pictures
from connectgen.jobs.printable import short
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.chunks import PlayJob, chunks, local_pool
from connectgen.selfplay.settings import (
    DEFAULT_GAMES,
    Players,
    Settings,
    default_player,
    parse_players,
)
from connectgen.selfplay.warming import compile_each_engine, warm_up

DEFAULT_OPENING = 2  # plies
# A run that should take longer than this is *tailored*: its loop is compiled for its exact rules.
TAILORING_SECONDS = 2.0
MOST_LINES = 20  # in a plot, which has no more colours and styles to tell them apart

_ENCODERS = {".csv": Comparison.to_csv, ".parquet": Comparison.to_parquet}
_SKILLS = Option("player", int, "")  # reads `1..5` or `3,5` as a game's option would be read


class Plan(NamedTuple):
    """What a sweep will play."""

    combinations: Combinations
    runs: list[Settings]  # by rules, and then by player
    names: list[str]  # by run, its player as the table names it
    games: range  # the numbers of each run's games


def plan_sweep(
    game: str,
    options: Mapping[str, Any],
    *,
    vary: str | Iterable[str] = (),
    player: Players = None,
    games: int | str | None = None,
    opening: int | None = None,
    seed: int | None = None,
) -> Plan:
    """Check what the user wrote, and return the runs that it asks for.

    `games/combinations.py` says how the `options` give their values. `vary` names the on/off
    options that are to be tried both ways.
    """
    switches = [vary] if isinstance(vary, str) else vary
    combinations = combine(game, options, [name for each in switches for name in each.split(",")])
    numbers = game_range(DEFAULT_GAMES if games is None else games)
    opening = DEFAULT_OPENING if opening is None else whole_number("opening", opening)
    seed = choose_seed(seed)
    # Players are named once for all the rules, so `master` has one name whichever weights it plays.
    first = combinations.games[0]
    players = list(dict.fromkeys(_each_player(player))) or [str(default_player(first))]
    require_few(len(combinations.games) * len(players))

    plan = Plan(combinations, [], [], numbers)
    for rules in combinations.games:
        for written in players:
            side = parse_players([written], rules)
            settings = Settings(rules, side, side, opening, seed)
            is_long = len(numbers) * settings.game_seconds > TAILORING_SECONDS
            plan.runs.append(replace(settings, tailored=is_long))
            plan.names.append(_name_of(side[0], written))
    return plan


def _each_player(players: Players) -> Iterator[Any]:
    """Yield each player that was given. Skills may come as a list or a range, such as `1..5`."""
    if players is None:
        return
    if isinstance(players, str) or not isinstance(players, Iterable):
        players = [players]
    for player in players:
        if re.fullmatch(r"\d((,|\.\.)\d)*", str(player)):
            yield from map(str, each_value(_SKILLS, str(player)))
        else:
            yield player


def _name_of(spec: PlayerSpec, written: Any) -> str:
    """Return a player's name in the table: its own if it has one, or else as it was written."""
    return short(spec["name"] or (written if isinstance(written, str) else spec.label))


def sweep(
    plan: Plan,
    workers: int,
    output: Path | None = None,
    plot: Path | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Play the runs, and write any table and plot. Their files are checked before play begins."""
    if output and output.suffix.lower() not in _ENCODERS:
        raise UsageError(
            f"cannot write {output}: ", Argument("output"), " takes NAME.csv or NAME.parquet"
        )
    if plot:
        _require_few_lines(plan)
    with ExitStack() as held:
        table = held.enter_context(Staged(output, force)) if output else None
        picture = held.enter_context(pictures.claimed(plot, force, "plot", "png", "svg"))
        comparison = Comparison(
            rows=list(_play(plan, workers, progress)),
            varied=plan.combinations.varied,
            opening=plan.runs[0].opening,
            seed=plan.runs[0].seed,
            left_out=len(plan.combinations.refusals),
        )
        if table:
            table.save(_ENCODERS[table.path.suffix.lower()](comparison))
            log.info("Wrote %s.", output)
        if picture:
            from connectgen.analysis.plot import draw_comparison

            draw_comparison(comparison, *picture)
    return comparison


def _require_few_lines(plan: Plan) -> None:
    """Refuse a plot that would be too crowded to read."""
    varied = plan.combinations.varied
    # The first option that varies is the plot's axis. The others and the player tell lines apart.
    lines = {
        (name, *(value_of(settings.rules, option) for option in varied[1:]))
        for settings, name in zip(plan.runs, plan.names, strict=True)
    }
    if varied and len(lines) > MOST_LINES:
        raise UsageError(
            Argument("plot"),
            f" draws up to {MOST_LINES} lines along {varied[0]}, and the other options and the "
            f"players make {len(lines)}: give them fewer values",
        )


def _play(plan: Plan, workers: int, progress: Progress) -> Iterator[Row]:
    """Play the runs in order, and yield the row of each."""
    runs = plan.runs
    games = len(plan.games)
    encoder = BatchEncoder(None)  # it encodes nothing, and only sums up each batch's games
    compile_each_engine(runs, workers)
    warm_up(runs, encoder)
    tasks = (chunks(settings, plan.games, workers, run) for run, settings in enumerate(runs))
    with local_pool(PlayJob(runs, encoder), runs, games, workers) as pool:
        played = pool.map(chain.from_iterable(tasks))
        progress(0, games * len(runs))
        for run, settings in enumerate(runs):
            statistics = Statistics(None)
            while statistics.tally.games < games:
                statistics.add(next(played).games.summary)
                progress(run * games + statistics.tally.games, games * len(runs))
            report = statistics.to_json()
            yield Row(
                rules=settings.rules,
                player=plan.names[run],
                ended_in_opening=statistics.tally.ended_in_opening,
                **{name: report[name] for name in Row._fields if name in report},
            )
