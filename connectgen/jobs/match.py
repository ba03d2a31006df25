"""A round robin: every pair plays the same openings, each with both colours."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from connectgen.analysis.fingerprints import game_fingerprints
from connectgen.analysis.sprt import Sprt
from connectgen.core.errors import Argument, Progress, UsageError, silent
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.writing.outputs import Destination, Outputs
from connectgen.datasets.writing.staging import uninterrupted
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.chunks import playing_into
from connectgen.selfplay.driver import require_search
from connectgen.selfplay.settings import Settings
from connectgen.selfplay.standings import Pair, Standings


def new_standings(
    players: Sequence[PlayerSpec], common: Settings, elos: Sequence[float] | None = None
) -> Standings:
    """Return empty standings for these players. `common` has all the settings but the players.

    `elos` asks for a sequential test (SPRT) of two players, between these two Elo differences.
    """
    if len(players) < 2:
        raise UsageError("a match needs two players or more")
    if elos is not None and (len(players), len(elos)) != (2, 2):
        raise UsageError(
            Argument("sprt"), " takes two Elo differences, such as 0,10, and exactly two players"
        )
    pairs = [Pair(*places) for places in combinations(range(len(players)), 2)]
    return Standings(players, common, pairs, None if elos is None else Sprt(*elos))


def play_match(
    standings: Standings,
    games: int,
    destination: Destination,
    workers: int,
    progress: Progress = silent,
) -> None:
    """Play this many games for each pair, or fewer if the sequential test ends the match.

    The standings are filled as it goes, so that they hold something if it is cut short.
    """
    players = standings.players
    common = standings.common
    sprt = standings.sprt
    runs = [
        replace(common, players_x=(first,), players_o=(second,), paired=True)
        for first, second in combinations(players, 2)  # in the order of `standings.pairs`
    ]
    recorded = tuple(settings.manifest(range(games)).runs[0] for settings in runs)
    manifest = Manifest(games * len(runs), common.rules, recorded)
    require_search(common, players)
    with Outputs(destination, manifest, common.columns) as outputs:
        encoder = outputs.encoder(row_groups=False, keeps_batch=True)
        tally = outputs.statistics.tally
        standings.tally = tally
        with (
            outputs.keeping_partial(),
            playing_into(outputs, encoder, runs, range(games), workers) as chunks,
        ):
            progress(0, manifest.count)
            for encoded, _, thinking, turns in chunks:
                pair = standings.pairs[tally.games // games]
                batch = encoded.batch
                if sprt:
                    results = batch.result * pair.signs(len(batch))
                    taken = sprt.add(results, game_fingerprints(batch))
                    if taken < len(batch):  # the test is over, so drop the games after its end
                        batch = batch.section(0, taken)
                        encoded = encoder(batch, tally.games)
                with uninterrupted():  # Ctrl-C must not leave the counts half updated
                    pair.add(batch)
                    standings.thinking += thinking
                    standings.turns += turns
                outputs.add(encoded)
                progress(tally.games, manifest.count)
                if sprt and sprt.is_over:
                    break
        standings.written = outputs.finish(manifest.section(0, tally.games))
