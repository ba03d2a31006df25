"""Compiling, before a run, what every worker will need.

numba compiles one function at a time in a process. So on first use the compiling is shared among
several processes, whose results come back through the cache on disk. A kernel is loaded by calling
it on no games.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.games.interface import build_game
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.redrawing import skip_ended_openings
from connectgen.games.playing.replay import replay, view_plies
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.cache import cache_folder, is_compiled
from connectgen.jit.decorators import announce_compiling
from connectgen.parallel.limits import usable_cpus
from connectgen.parallel.pool import Apply, has_processes, open_pool
from connectgen.parallel.threads import Threads
from connectgen.players.registry import make_player
from connectgen.players.skill import RANDOM
from connectgen.players.spec import PlayerSpec
from connectgen.selfplay.default_opening import varied_opening
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings

Step = Callable[[], None]  # loads or compiles some kernels

NO_LANES = np.arange(0)  # selects no positions, and serves as any empty array of integers
NO_STREAMS = np.empty(0, rng.STREAM)  # of random numbers, one for each of no games


def warm_up(runs: Sequence[Settings], encoder: BatchEncoder) -> None:
    """Load or compile all that these runs and the encoder need.

    This makes each player once, so one that cannot play the game is refused here.
    """
    work = partial(_load_runs, runs, encoder)
    # A player's seats are those who play for it: each skill for `shuffle`, or else itself.
    seats = [seat for settings in runs for spec in settings.thinkers for seat in spec.seats()]
    can_share = has_processes() and usable_cpus() > 1 and cache_folder()
    if can_share and all(seat.is_built_in for seat in seats):  # only those are cheap to make twice
        if is_compiled(work):  # which runs it, and gives up at the first miss in the cache
            return
        _compile_side_by_side(runs, seats, encoder)
    with Threads(Apply(operator.call), 1) as pool:  # which leaves this thread to hear Ctrl-C
        pool.submit(work)()


def compile_each_engine(runs: Sequence[Settings], workers: int) -> None:
    """Compile what runs of many different rules lack, on several processes, and each piece once.

    Runs share their code if they have the same engine, type of position and kind of player, unless
    it is tailored to their rules.
    """
    if workers == 1 or not has_processes() or not cache_folder():
        return
    examples = {}
    for settings in runs:
        player = settings.players[0]
        if player.is_built_in:  # only those are cheap to make twice
            game = build_game(settings.rules)
            engine = settings.rules if settings.tailored else (type(game), game.start.dtype)
            examples[engine, player.kind] = settings
    steps = [partial(_load_runs, [settings], None) for settings in examples.values()]
    _share_out([step for step in steps if not is_compiled(step)], workers)


def _compile_side_by_side(
    runs: Sequence[Settings], seats: Sequence[PlayerSpec], encoder: BatchEncoder
) -> None:
    """Compile what the cache lacks on several processes, in steps that suit one game's rules."""
    rules = runs[0].rules  # what other runs still lack is compiled by `warm_up` afterwards
    kinds = {seat.kind: seat for seat in seats}  # players of one kind share their kernels
    steps = [partial(_load_runs, runs, None)]
    if len(kinds) > 1:  # the same work, in pieces that can be compiled side by side
        # Players share the game's scorer. With few cores this order staggers them, so that the
        # second finds some of it in the cache.
        steps = [partial(_load_turns, rules)]
        steps += [partial(_load_player, spec, rules) for spec in kinds.values()]
    steps = [step for step in steps if not is_compiled(step)]
    if 0 < len(steps) < usable_cpus():  # a core would be idle
        steps.append(partial(_load_files, rules, encoder))
    _share_out(steps, usable_cpus(), spare=partial(_load_ahead, rules))


def _share_out(steps: Sequence[Step], workers: int, spare: Step | None = None) -> None:
    """Run two or more steps on processes of their own. A lone step is left to the caller.

    `spare` goes to the first worker that is free. Nothing waits for it: closing the pool ends it.
    """
    if len(steps) < 2:
        return
    announce_compiling()
    with open_pool(Apply(operator.call), min(len(steps), workers), wants_processes=True) as pool:
        waits = [pool.submit(step) for step in steps]
        if spare:
            pool.submit(spare)
        for wait in waits:
            wait()


def _load_runs(runs: Sequence[Settings], encoder: BatchEncoder | None) -> None:
    """Load the loop and the players of each run, and the encoder if there is one."""
    for settings in runs:
        with SelfPlay(settings, Stop()) as driver:
            if encoder:
                encoder.warm_up(driver.play(range(0)))


def _load_player(spec: PlayerSpec, rules: Rules) -> None:
    """Load one player's search."""
    make_player(spec, rules, Stop()).choose(Positions(rules), NO_LANES, NO_STREAMS)


def _load_turns(rules: Rules) -> None:
    """Load what it takes to play these games a ply at a time, whoever plays them."""
    _load_player(RANDOM, rules)
    positions = Positions(rules)
    positions.reset(NO_LANES)
    positions.play(NO_LANES, NO_LANES)
    rng.uniforms(NO_STREAMS, NO_LANES)
    Seen().add(NO_LANES)


def _load_ahead(rules: Rules) -> None:
    """Load what later runs will need, whoever plays: the default opening, and taking turns."""
    varied_opening(rules)
    positions = Positions(rules)
    skip_ended_openings(positions.game, positions.records[0], 0, NO_STREAMS, NO_LANES)
    _load_turns(rules)


def _load_files(rules: Rules, encoder: BatchEncoder) -> None:
    """Load what writes these games, and what will read them in the user's next command."""
    no_games = Batch.of([])
    encoder.warm_up(no_games)
    replay(rules, no_games)
    view_plies(rules, no_games, NO_LANES, NO_LANES)
    Positions(rules).view(NO_LANES)
