"""Any player with `epsilon`: now and then it plays as skill 1 instead."""

from connectgen.core.batch import Array
from connectgen.engine.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import uniforms
from connectgen.players.interface import MOVE, POLICY, TARGETS, Player, Verdicts
from connectgen.players.skill import RANDOM, Skill


class EpsilonPlayer(Player):
    def __init__(self, steady: Player) -> None:
        super().__init__(steady.spec, steady.rules, steady.stop)
        self.steady, self.random = steady, Skill(RANDOM, steady.rules, steady.stop)
        self.searches, self.is_exact = steady.searches, steady.is_exact
        self.has_scores = steady.has_scores

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        strays = uniforms(streams, lanes) < self.spec["epsilon"]
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        verdicts.move[strays] = self.random.choose(positions, lanes[strays], streams)
        steady = self.steady.think(positions, lanes[~strays], streams, detail)
        verdicts.move[~strays] = steady.move
        if detail == TARGETS:
            verdicts.value[~strays], verdicts.policy[~strays] = steady.value, steady.policy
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

    def forfeit_failures(self) -> None:
        self.steady.forfeit_failures()

    def set_rules(self, rules: Rules) -> None:
        self.steady.set_rules(rules)
        self.random.set_rules(rules)

    def skip_unsolved(self) -> None:
        self.steady.skip_unsolved()

    def close(self) -> None:
        self.steady.close()
