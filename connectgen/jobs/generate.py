"""The `generate` command: self-play to files, a folder, stdout or nowhere.

Workers write the parts of a lone folder themselves, so that it can be resumed, sharded or sent to
a cluster. For any other outputs they encode chunks of games, which the parent writes in order.
"""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from connectgen.analysis.captions import opening_keys
from connectgen.analysis.statistics import Statistics
from connectgen.core.errors import Argument, Progress, UsageError, log, silent, warn
from connectgen.core.numbers import game_range
from connectgen.datasets.folders.folder import HUB_FILES, Folder, hub_advice
from connectgen.datasets.folders.writer import FolderWriter
from connectgen.datasets.formats import PARQUET
from connectgen.datasets.manifest import Manifest, Run
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.datasets.writing.outputs import Destination, Outputs
from connectgen.games.spec import Rules
from connectgen.players.python import code_digest
from connectgen.selfplay.chunks import local_pool, makes_row_groups, playing_into
from connectgen.selfplay.openings import opened
from connectgen.selfplay.parts import PartJob, default_part_size
from connectgen.selfplay.settings import DEFAULT_GAMES, Settings, make_settings
from connectgen.selfplay.warming import warm_up

TELLING_SECONDS = 2.0  # a shorter run says nothing about what held it back
OTHER_FILES = 2  # in a folder, beside its parts: the manifest and the card
# By an edition of `master`, the earlier edition that balances openings in the same way, in the
# games that it plays without a network.
SAME_JUDGE = {"4": "3"}


@dataclass
class Generated:
    """What a run played and wrote, and how long that took."""

    settings: Settings
    statistics: Statistics
    written: dict[str, int]  # bytes by output
    seconds: float = 0  # on the clock, without compiling
    playing_seconds: float = 0  # summed over the workers
    played: int = 0  # fewer than the games, after a resume
    output_seconds: float = 0  # that the parent spent on the outputs
    disk_seconds: float = 0  # that the workers spent writing a folder's parts, summed

    @property
    def ms_per_game(self) -> float:
        """The milliseconds that one core took to play a game."""
        return 1000 * self.playing_seconds / max(self.played, 1)

    @property
    def held_back_by(self) -> str | None:
        """What the workers had to wait for, `output` or `disk`, in a run long enough to tell."""
        if self.seconds < TELLING_SECONDS or not self.written:
            return None
        if self.disk_seconds > self.playing_seconds:
            return "disk"
        return "output" if self.output_seconds > self.seconds / 2 else None

    @property
    def runs(self) -> tuple[Run, ...]:
        """The players and the opening, as a manifest records them."""
        return self.settings.manifest(range(0)).runs

    def to_json(self) -> dict[str, Any]:
        """Return the report that `generate --json` prints."""
        return self.statistics.to_json() | {
            "rules": self.settings.rules.to_json(),
            "seed": self.settings.seed,
            **opening_keys(self.runs, self.statistics.tally),
            "not_level": self.statistics.tally.not_level,
            "seconds": self.seconds,
            "ms_per_game": self.ms_per_game,
            "games_per_second": self.played / self.seconds,
            "bytes": sum(self.written.values()),
            "outputs": self.written,
            "held_back_by": self.held_back_by,
        }


def plan(
    rules: Rules,
    destination: Destination,
    games: str | None,
    start: str | None,
    opening: int | None,
    openings: str | None,
    balance: bool | None,
    seed: int | None,
    **players: Any,
) -> tuple[Settings, range]:
    """Return the settings, and the numbers of the games to play.

    What is not given comes from the folder that is continued, or else from the defaults. `players`
    are further arguments of `make_settings`.
    """
    if destination.shard and seed is None:
        raise UsageError(
            Argument("shard"),
            " needs ",
            Argument("seed"),
            ", so that all shards play the same dataset",
        )
    count = games or DEFAULT_GAMES
    first = start or 0
    is_redrawn = False
    begun = destination.begun()
    if begun and begun.runs:
        run = begun.runs[0]
        count = games or begun.count
        first = start or run.start
        if seed is None:
            seed = run.seed
        if opening is None and openings is None:
            opening = run.opening
            is_redrawn = run.redrawn
        if balance is None:
            balance = bool(run.balancer)
    settings = opened(make_settings(rules, seed=seed, **players), opening, openings, balance)
    if is_redrawn:
        settings = replace(settings, redrawn=True)
    return settings, game_range(count, first)


def generate(
    settings: Settings,
    games: range,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
    isolated: bool = False,
) -> Generated:
    """Play the games and write them. `isolated` asks for processes, even for few games."""
    manifest = settings.manifest(games)
    if destination.folder:
        manifest = _folder_manifest(manifest, settings, destination.begun())
        writer = FolderWriter(destination.target(destination.folder), manifest)
        return _to_folder(settings, writer, workers, progress)

    with Outputs(destination, manifest, settings.columns) as outputs:
        run = Generated(settings, outputs.statistics, {}, played=len(games))
        encoder = outputs.encoder(row_groups=makes_row_groups(settings))
        with (
            outputs.keeping_partial(partial(_how_to_go_on, settings, games)),
            playing_into(outputs, encoder, [settings], games, workers, isolated) as chunks,
        ):
            began = time.perf_counter()
            progress(0, len(games))
            for chunk in chunks:
                outputs.add(chunk.games)
                run.playing_seconds += chunk.seconds
                progress(run.statistics.tally.games, len(games))
        run.written = outputs.finish(manifest)
    run.seconds = time.perf_counter() - began
    run.output_seconds = outputs.waited
    return run


def _folder_manifest(manifest: Manifest, settings: Settings, begun: Manifest | None) -> Manifest:
    """Return the manifest with what a folder adds: its part size, and a digest of users' code.

    `begun` is the manifest of a folder that is being continued. If an earlier edition of the same
    judge balanced its openings, that edition's name is kept, so that the two runs still agree.
    """
    judge = settings.balancer
    if begun and begun.runs and judge and not judge.has_network:
        earlier = str(judge.with_keys(edition=SAME_JUDGE.get(judge["edition"]), weights=""))
        if begun.runs[0].balancer == earlier:
            manifest = replace(manifest, runs=(replace(manifest.runs[0], balancer=earlier),))
    code = code_digest(settings.players)
    return replace(manifest, part_size=default_part_size(settings), code=code)


def _to_folder(
    settings: Settings, writer: FolderWriter, workers: int, progress: Progress
) -> Generated:
    """Have the workers provide this shard's parts of a folder, and add up their statistics."""
    warm_up([settings], BatchEncoder(settings.rules, (PARQUET,)))
    name = f"{writer.path}/"
    began = time.perf_counter()
    run = Generated(settings, Statistics(settings.rules), {name: 0})
    with writer.claimed(manifest_first=True):
        folder = Folder(writer.path.absolute(), writer.plan)
        if len(folder.parts) + OTHER_FILES >= HUB_FILES and not writer.begun:
            log.info("%s", hub_advice(writer.plan.count, len(folder.parts)))
        shard, shards = writer.target.shard or (1, 1)
        parts = folder.parts[shard - 1 :: shards]
        if folder.parts and not parts:
            warn(
                f"shard {shard} of {shards} has nothing to play, as there are more shards than "
                "parts: to use every shard, give them all a smaller ",
                Argument("part_size"),
            )
        total = 0
        if parts:  # only the last can be short
            total = len(parts[:-1]) * folder.part_size + folder.manifest_of(parts[-1]).count

        progress(0, total)
        workers = min(workers, len(parts) or 1)
        local = partial(local_pool, runs=[settings], games=total, workers=workers)
        with writer.pool(PartJob(settings, folder, parts), local) as pool:
            for part in pool.map(parts):
                (summary,) = part.summaries
                run.statistics.add(summary)
                run.written[name] += part.size
                if part.playing:
                    run.played += summary.tally.games
                run.playing_seconds += part.playing
                run.disk_seconds += part.waiting
                progress(run.statistics.tally.games, total)
    run.seconds = time.perf_counter() - began
    return run


def _how_to_go_on(settings: Settings, games: range, done: int) -> str:
    """Return the advice for a run that was cut short after `done` games."""
    return (
        f"For the rest, run again with --seed {settings.seed} --start {games.start + done} "
        f"-n {len(games) - done}, then join the two with connectgen convert."
    )


def default_name(settings: Settings, games: range, suffix: str) -> str:
    """Return a name for the output, such as `connect-10x10-5_x5_o5_1000000_seed7.parquet`."""
    x = "+".join(dict.fromkeys(spec.name for spec in settings.players_x))
    o = "+".join(dict.fromkeys(spec.name for spec in settings.players_o))
    words = [
        "-".join(map(str, filter(None, settings.rules.file_words()))),
        f"x{x}_o{o}",
        f"opening{settings.opening}" if settings.opening else "",
        "balanced" if settings.balancer else "",
        str(len(games)),
        f"from{games.start}" if games.start else "",
        f"seed{settings.seed}",
    ]
    return "_".join(filter(None, words)) + f".{suffix.lower()}"
