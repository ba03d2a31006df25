"""Skills 1 to 5: one look at the scorer, and a choice among the moves near the best."""

import math

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.games.interface import LOSING, WINNING, Game, Position
from connectgen.games.kit.scores import new_scores, pick_at_least, worst_score
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.players.interface import MOVE, Player, Request, Verdicts
from connectgen.players.spec import PlayerSpec, parse_player

RANDOM = parse_player(1)


@inlined
def least_accepted(game: Game, pos: Position, level: int, scores: Array) -> int:
    """Score the moves. Each level below 5 reaches another quarter of the way to the worst."""
    best = game.clean_up(pos, scores, game.score_moves(pos, scores))
    return best if level == 5 else best - ((5 - level) * (best - worst_score(game, scores)) >> 2)


def require_scorer(spec: PlayerSpec, rules: Rules) -> None:
    if spec.name != "1" and not rules.has_scorer:
        raise UsageError(f"{rules.game} has no scorer for skills 2 to 5: use -p 1, or a search")


class Skill(Player):
    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        return rules.costs.random_move if spec.name == "1" else rules.costs.scored_move

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        if self.spec.name not in SKILLS:
            raise UsageError("shuffle is drawn anew for each game: name one skill here, 1 to 5")
        require_scorer(self.spec, self.rules)
        skill = int(self.spec.name), new_scores(self.game)
        asked = self.request(positions, lanes, streams, detail)
        if self.spec.name == "1":
            _choose_at_random(self.game, asked)
        else:
            _choose(self.game, asked, *skill)
        if detail != MOVE:
            _explain(self.game, asked, *skill)
        return asked.verdicts


@kernel
def _choose_at_random(game: Game, asked: Request) -> None:
    for row, lane in enumerate(asked.lanes):
        asked.verdicts.move[row] = game.random_move(asked.records[lane], asked.streams[lane])


@kernel
def _choose(game: Game, asked: Request, level: int, scores: Array) -> None:
    for row, lane in enumerate(asked.lanes):
        least = least_accepted(game, asked.records[lane], level, scores)
        asked.verdicts.move[row] = pick_at_least(game, scores, least, asked.streams[lane])


@kernel
def _explain(game: Game, asked: Request, level: int, scores: Array) -> None:
    records = asked.records
    lanes = asked.lanes
    verdicts = asked.verdicts
    for row in range(len(lanes)):
        pos = records[lanes[row]]
        least = least_accepted(game, pos, level, scores)
        best = 0
        accepted = 0
        for move in range(game.cells + 1):
            if scores[move] >= 0:
                best = max(best, scores[move])
                if level == 1:  # passes only when nothing else is left
                    takes = game.is_sensible(pos, move) if move < game.cells else accepted == 0
                else:
                    takes = scores[move] >= least
                verdicts.scores[row, move] = scores[move]
                verdicts.policy[row, move] = takes
                accepted += takes
        guess = math.tanh(game.evaluate(pos) / game.traits.decisive_lead)
        verdicts.value[row] = 1.0 if best == WINNING else -1.0 if best == LOSING else guess
