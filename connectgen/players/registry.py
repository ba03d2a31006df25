"""Building a player from its spec, with any `epsilon` of random moves around it."""

from collections.abc import Iterable

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import uniforms
from connectgen.parallel.limits import memory_limit
from connectgen.players.interface import MOVE, POLICY, Player, Verdicts
from connectgen.players.skill import RANDOM, Skill
from connectgen.players.spec import PlayerSpec

SIZING_KEYS = ("nodes", "sims", "batch")  # of the players that have search trees


def make_player(spec: PlayerSpec, rules: Rules, stop: Stop, forfeits: bool = False) -> Player:
    """Raises UsageError if this player cannot play by these rules."""
    require_memory([spec := spec.for_rules(rules)], rules, workers=1)
    player = spec.kind(spec, rules, stop)
    player.forfeits = forfeits
    return EpsilonPlayer(player) if spec["epsilon"] else player


def require_memory(specs: Iterable[PlayerSpec], rules: Rules, workers: int) -> None:
    """Refuse players whose search trees would not fit, and name the keys of the largest."""
    sizes = {spec: spec.kind.memory(spec, rules) for spec in specs}
    needed = workers * sum(sizes.values())
    if needed and needed > (limit := memory_limit()) // 2:
        largest = max(sizes, key=lambda spec: sizes[spec])
        keys = [key for key, size in largest.settings if key in SIZING_KEYS and size > 1]
        fewer_workers = ", or use fewer workers" if workers > 1 else ""
        raise UsageError(
            f"the search trees would take {needed / 2**30:,.1f} GB, over half of the "
            f"{limit / 2**30:,.1f} GB there is: lower {' or '.join(keys)}{fewer_workers}"
        )


class EpsilonPlayer(Player):
    def __init__(self, steady: Player) -> None:
        super().__init__(steady.spec, steady.rules, steady.stop)
        self.steady = steady
        self.random = Skill(RANDOM, steady.rules, steady.stop)
        self.searches = steady.searches
        self.is_exact = steady.is_exact
        self.has_scores = steady.has_scores

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        strays = uniforms(streams, lanes) < self.spec["epsilon"]
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        verdicts.move[strays] = self.random.choose(positions, lanes[strays], streams)
        steady = self.steady.think(positions, lanes[~strays], streams, detail)
        verdicts.put(~strays, steady)
        return lanes, verdicts

    def choose(self, positions: Positions, lanes: Array, streams: Array) -> Array:
        return self.take_turns(positions, lanes, streams, MOVE)[1].move

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        detail = max(detail, POLICY)
        steady = self.steady.judge(positions, lanes, streams, detail)
        random = self.random.judge(positions, lanes, streams, detail)
        strays = uniforms(streams, lanes) < self.spec["epsilon"]
        steady.move[strays] = random.move[strays]
        steady.policy[:] += self.spec["epsilon"] * (random.policy - steady.policy)
        return steady

    def has_opinion(self) -> bool:
        return self.steady.has_opinion()

    def set_rules(self, rules: Rules) -> None:
        self.steady.set_rules(rules)
        self.random.set_rules(rules)

    def skip_unsolved(self) -> None:
        self.steady.skip_unsolved()

    def close(self) -> None:
        self.steady.close()
