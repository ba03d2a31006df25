"""A run's opening: the default, or `--openings` from lines of text or from any dataset."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from connectgen.analysis.variety import default_opening, unasked_opening
from connectgen.core.batch import Batch, concatenate, offsets_of
from connectgen.core.errors import DataError, UsageError, log
from connectgen.core.numbers import whole_number
from connectgen.core.text_files import read_text
from connectgen.datasets.formats import encoding_of
from connectgen.datasets.formats.records.archives import archive_suffix
from connectgen.datasets.paths import is_folder_name
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.replay import replay
from connectgen.games.spec import Rules
from connectgen.players.spec import PlayerSpec, make_spec
from connectgen.selfplay.driver import Openings
from connectgen.selfplay.settings import Settings

MAX_BYTES = 64 << 20
MAX_OPENINGS = 1_000_000
BALANCING_SHARE = 10


def load_openings(source: Any, rules: Rules, plies: int) -> Openings:
    """From a file's name, a table, a list of either, or a list of lines or of lists of cells."""
    name = "openings"
    if isinstance(source, str | os.PathLike):
        games = _from_file(name := os.fspath(source), rules, plies)
    elif hasattr(source, "column_names"):
        games = _from_datasets(name, [source], rules, plies)
    elif not isinstance(source, Iterable):
        raise UsageError(f"openings come as a path, a table or a list, not {type(source).__name__}")
    else:
        games = _from_list(list(source), rules, plies)
    if not len(games):
        raise DataError(f"{name} holds no openings")
    return Openings.of(rules, games)


def _from_file(name: str, rules: Rules, plies: int) -> Batch:
    if _is_dataset(name):
        return _from_datasets(name, [name], rules, plies)
    lines = read_text(Path(name), "the openings", MAX_BYTES, DataError).splitlines()
    return _from_lines(name, lines, rules, plies)


def _from_list(items: list[Any], rules: Rules, plies: int) -> Batch:
    if items and all(isinstance(i, os.PathLike) or hasattr(i, "column_names") for i in items):
        inputs = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in items]
        return _from_datasets("openings", inputs, rules, plies)
    return _from_lines("openings", [_as_line(rules, each) for each in items], rules, plies)


def _as_line(rules: Rules, opening: Any) -> str:
    if isinstance(opening, str):
        return opening
    cells = np.asarray(opening)
    if (
        cells.ndim != 1
        or cells.dtype.kind not in "iu"
        or not ((cells >= 0) & (cells <= rules.cells)).all()
    ):
        raise UsageError(
            f"an opening is a line of moves, or a list of cells from 0 to {rules.cells}, "
            f"not {str(opening)[:40]}: for hashes, give the table that holds them"
        )
    return " ".join(map(rules.move_name, cells.tolist()))


def _is_dataset(name: str) -> bool:
    with suppress(UsageError):
        is_many = is_folder_name(name) or bool(archive_suffix(name))
        return is_many or encoding_of(name, writing=False).suffix != "txt"
    return False


def _from_lines(name: str, lines: Sequence[str], rules: Rules, plies: int) -> Batch:
    if sum(bool(line.partition("#")[0].strip()) for line in lines) > MAX_OPENINGS:
        raise DataError(f"{name} is over the limit of {MAX_OPENINGS:,} openings")
    read = Lines.of(rules, lines or [""], most=plies)
    for row in np.flatnonzero(~read.valid | (read.outcomes.end > 0))[:1]:
        cause = "the game is over by the end of it" if read.valid[row] else read.fault(row)
        raise DataError(f"{name}, line {row + 1}: {cause}")
    return read.games.where(~read.is_blank)


def _from_datasets(name: str, inputs: list[Any], rules: Rules, plies: int) -> Batch:
    """Set-up stones come with the opening, and do not count among its plies."""
    from connectgen.datasets.reading.batches import (
        read_batches,  # these are slow to import
        required_rules,
    )
    from connectgen.datasets.reading.datasets import open_datasets

    if not plies:
        raise UsageError(
            f"{name} is a dataset: say with --opening N how many plies to take from it"
        )
    parts = []
    read = 0
    kept = 0
    with open_datasets(inputs, Stated(preferred=rules)) as datasets:
        if not rules.covering(theirs := required_rules(datasets)):
            raise UsageError(f"{name} holds {theirs}, which cannot open {rules}")
        for stored in read_batches(datasets, workers=1):
            stored.require_valid()
            batch = stored.batch
            read = read + len(stored.batch)
            lengths = np.minimum(batch.setup_plies.astype(np.int64) + plies, batch.plies)
            ply = np.arange(len(batch.moves)) - np.repeat(batch.offsets[:-1], batch.plies)
            cut = Batch.of_moves(
                batch.moves[ply < np.repeat(lengths, batch.plies)], offsets_of(lengths)
            )
            played = replay(rules, cut)
            long_enough = lengths - batch.setup_plies == plies
            parts.append(cut.where(long_enough & (played.plies == lengths) & (played.end == 0)))
            if (kept := kept + len(parts[-1])) >= MAX_OPENINGS:
                break
    if kept < read:
        log.warning(
            "%s: left out %s games that end within %d plies", name, f"{read - kept:,}", plies
        )
    return concatenate(parts).section(0, MAX_OPENINGS)


def opened(
    settings: Settings,
    plies: int | None,
    source: Any = None,
    balance: bool | None = None,
    players: Sequence[PlayerSpec] = (),
) -> Settings:
    """Return the settings with the opening that the user gave, or else with the default one.

    The default suits `players`, or the settings' own. Only a default opening is drawn again when
    it ends the game: one that the user gave is played as it comes.
    """
    rules = settings.rules
    players = players or settings.players
    is_default = plies is None and source is None
    if is_default:
        plies = unasked_opening(rules) if balance else default_opening(rules, players)
    if balance and (source is not None or not plies):
        raise UsageError(
            "--balance draws random openings, so it needs --opening N, and no --openings"
        )
    plies = whole_number("opening", plies or 0)
    settings = replace(settings, opening=plies, redrawn=is_default and plies > 0)
    if source is not None:
        return replace(settings, openings=load_openings(source, rules, settings.opening))
    is_strong = any(spec.name == "master" or spec.is_outside for spec in players)
    is_wanted = balance or (balance is None and is_default and plies and is_strong)
    if is_wanted and (balancer := _balancer(rules, players)):
        if is_default:  # few positions are level, so it must be longer to stay as varied
            plies += 2 if rules.branching > 7 else 4
        return replace(settings, opening=plies, balancer=balancer)
    if balance:
        raise UsageError(f"--balance needs a master, and {rules} has none: make one with train net")
    return settings


def _balancer(rules: Rules, players: Sequence[PlayerSpec]) -> PlayerSpec | None:
    """The game's own `master` or, if it has none, one of the players', on a part of its budget.

    If it plays these games on less than that, it judges on no more, or balancing would take longer
    than playing.
    """
    masters = [spec.for_rules(rules) for spec in players if spec.name == "master"]
    has_own = rules.teaching.shipped or rules.expertise()
    if not (has_own or masters):
        return None
    path = "" if has_own else masters[0]["path"]
    judge = make_spec("master", {"path": path} if path else {}).for_rules(rules)
    share = max(judge["nodes"] // BALANCING_SHARE, 1)
    playing = max((spec["nodes"] for spec in masters if spec["path"] == path), default=share)
    return judge.with_keys(nodes=min(share, playing))
