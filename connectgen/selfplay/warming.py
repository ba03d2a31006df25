"""Compiling, before a run, what every worker will need.

numba compiles one function at a time in a process. So on first use the parts go to processes of
their own, and come back through the cache on disk.
"""

import operator
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from connectgen.analysis.distinct import Seen
from connectgen.core.batch import Batch
from connectgen.core.stop import Stop
from connectgen.datasets.writing.blocks import BatchEncoder
from connectgen.games.playing.positions import Positions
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
from connectgen.selfplay.driver import SelfPlay
from connectgen.selfplay.settings import Settings

NOWHERE = np.arange(0)


def warm_up(runs: Sequence[Settings], encoder: BatchEncoder) -> None:
    """This also refuses impossible players."""
    work = partial(_load_runs, runs, encoder)
    seats = [seat for settings in runs for spec in settings.thinkers for seat in spec.seats()]
    can_share = has_processes() and usable_cpus() > 1 and cache_folder()
    if can_share and all(seat.is_built_in for seat in seats):  # and so cheap to make twice
        if is_compiled(work):
            return
        _compile_side_by_side(runs, seats, encoder)
    with Threads(Apply(operator.call), 1) as pool:  # which leaves this thread to hear Ctrl-C
        pool.submit(work)()


def _compile_side_by_side(
    runs: Sequence[Settings], seats: Sequence[PlayerSpec], encoder: BatchEncoder
) -> None:
    rules = runs[0].rules
    kinds = {seat.kind: seat for seat in seats}
    steps: list[Callable[[], None]] = [partial(_load_runs, runs, None)]
    if len(kinds) > 1:
        steps = [partial(_load_player, spec, rules) for spec in kinds.values()]
        steps.append(partial(_load_turns, rules))
    steps = [step for step in steps if not is_compiled(step)]
    if 0 < len(steps) < usable_cpus():
        steps.append(partial(_load_files, rules, encoder))
    if len(steps) > 1:
        announce_compiling()
        with open_pool(Apply(operator.call), min(len(steps), usable_cpus()), True) as pool:
            deque(pool.map(steps), maxlen=0)


def _load_runs(runs: Sequence[Settings], encoder: BatchEncoder | None) -> None:
    for settings in runs:
        with SelfPlay(settings, Stop()) as table:
            if encoder:
                encoder.warm_up(table.play(range(0)))


def _load_player(spec: PlayerSpec, rules: Rules) -> None:
    make_player(spec, rules, Stop()).choose(Positions(rules), NOWHERE, np.empty(0, rng.STREAM))


def _load_turns(rules: Rules) -> None:
    """What any game between two players needs."""
    _load_player(RANDOM, rules)
    Positions(rules).reset(NOWHERE)
    Positions(rules).play(NOWHERE, NOWHERE)
    rng.uniforms(np.empty(0, rng.STREAM), NOWHERE)
    Seen().add(NOWHERE)


def _load_files(rules: Rules, encoder: BatchEncoder) -> None:
    """For a core that would be idle: writing these games, and reading them in the next command."""
    encoder.warm_up(Batch.of([]))
    replay(rules, Batch.of([]))
    view_plies(rules, Batch.of([]), NOWHERE, NOWHERE)
    Positions(rules).view(NOWHERE)
