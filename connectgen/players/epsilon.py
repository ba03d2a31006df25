"""The key `epsilon`, which any player takes: the chance that it makes a random move instead."""

from connectgen.core.batch import Array
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import uniforms
from connectgen.players.interface import MOVE, POLICY, Player, Verdicts
from connectgen.players.skill import RANDOM, Skill


class EpsilonPlayer(Player):
    """An epsilon-greedy player: it follows a `steady` player, but sometimes moves at random."""

    def __init__(self, steady: Player) -> None:
        super().__init__(steady.spec, steady.rules, steady.stop)
        self.steady = steady
        self.epsilon = steady.spec["epsilon"]
        self.random = Skill(RANDOM, steady.rules, steady.stop)
        self.searches = steady.searches
        self.is_exact = steady.is_exact
        self.has_scores = steady.has_scores

    def take_turns(
        self, positions: Positions, lanes: Array, streams: Array, detail: int
    ) -> tuple[Array, Verdicts]:
        """Move in every lane, and ask the steady player only where the move is not random."""
        strays = uniforms(streams, lanes) < self.epsilon
        verdicts = Verdicts.blank(self.rules, len(lanes), detail)
        verdicts.move[strays] = self.random.choose(positions, lanes[strays], streams)
        steady = self.steady.think(positions, lanes[~strays], streams, detail)
        verdicts.put(~strays, steady)
        return lanes, verdicts

    def choose(self, positions: Positions, lanes: Array, streams: Array) -> Array:
        """Return the moves of `take_turns`."""
        return self.take_turns(positions, lanes, streams, MOVE)[1].move

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Return the steady player's verdicts, with the random moves mixed into move and policy."""
        detail = max(detail, POLICY)
        steady = self.steady.judge(positions, lanes, streams, detail)
        random = self.random.judge(positions, lanes, streams, detail)
        strays = uniforms(streams, lanes) < self.epsilon
        steady.move[strays] = random.move[strays]
        steady.policy[:] += self.epsilon * (random.policy - steady.policy)
        return steady

    def has_opinion(self) -> bool:
        """Return whether the steady player gives values."""
        return self.steady.has_opinion()

    def set_rules(self, rules: Rules) -> None:
        """Pass the rules on to both players."""
        self.steady.set_rules(rules)
        self.random.set_rules(rules)

    def skip_unsolved(self) -> None:
        """Pass the request on to the steady player."""
        self.steady.skip_unsolved()

    def close(self) -> None:
        """Close the steady player."""
        self.steady.close()
