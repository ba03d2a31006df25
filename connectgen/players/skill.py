"""Skills 1 to 5: players that look only at the game's *scorer*, its quick score for each move.

Skill 1 moves at random. Skills 2 to 5 choose at random among the moves that score near the best,
and the higher the skill, the nearer. A game with no scorer gets the one in `kit/any_scorer.py`.
"""

import math
from collections.abc import Callable

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import SKILLS
from connectgen.games.interface import LOSING, WINNING, Game, Position, build_game
from connectgen.games.kit import any_scorer
from connectgen.games.kit.scores import new_scores, pick_at_least, worst_score
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.methods import by_class
from connectgen.players.interface import MOVE, Player, Request, Verdicts
from connectgen.players.spec import PlayerSpec, parse_player

RANDOM = parse_player(1)
TOP_SKILL = 5


def _scorer_for(engine: type[Game]) -> Callable[..., int]:
    """Return an engine's own `score_moves`, or the one that serves any game if it defines none."""
    return any_scorer.score_moves if engine.score_moves is Game.score_moves else engine.score_moves


_scorer_of = by_class(_scorer_for)


@inlined
def least_accepted(game: Game, pos: Position, level: int, scores: Array) -> int:
    """Fill in the moves' scores, and return the lowest that this skill may choose.

    Each level below the top reaches another quarter of the way from the best score to the worst.
    """
    best = game.clean_up(pos, scores, _scorer_of(game)(game, pos, scores))
    if level == TOP_SKILL:
        return best
    spread = best - worst_score(game, scores)
    return best - (((TOP_SKILL - level) * spread) >> 2)


class Skill(Player):
    """One of the five skills, which its spec's name gives."""

    @staticmethod
    def move_seconds(spec: PlayerSpec, rules: Rules) -> float:
        """Return the game's own figure for a random or a scored move, or that of the playouts."""
        if spec.name == "1":
            return rules.costs.random_move
        if _scorer_for(type(build_game(rules))) is any_scorer.score_moves:
            return any_scorer.PLAYOUTS * rules.max_plies * rules.costs.playout_move
        return rules.costs.scored_move

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Choose the moves. For any detail beyond MOVE, also fill in scores, value and policy."""
        if self.spec.name not in SKILLS:
            raise UsageError("shuffle is drawn anew for each game: name one skill here, 1 to 5")
        level = int(self.spec.name)
        scores = new_scores(self.game)
        asked = self.request(positions, lanes, streams, detail)
        if level == 1:
            _choose_at_random(self.game, asked)
        else:
            _choose(self.game, asked, level, scores)
        if detail != MOVE:
            _explain(self.game, asked, level, scores)
        return asked.verdicts


@kernel
def _choose_at_random(game: Game, asked: Request) -> None:
    """Choose skill 1's moves. It is a kernel of its own, so that it need not compile the scorer."""
    for row, lane in enumerate(asked.lanes):
        asked.verdicts.move[row] = game.random_move(asked.records[lane], asked.streams[lane])


@kernel
def _choose(game: Game, asked: Request, level: int, scores: Array) -> None:
    """Choose each lane's move at random among those that the skill accepts."""
    for row, lane in enumerate(asked.lanes):
        least = least_accepted(game, asked.records[lane], level, scores)
        asked.verdicts.move[row] = pick_at_least(game, scores, least, asked.streams[lane])


@kernel
def _explain(game: Game, asked: Request, level: int, scores: Array) -> None:
    """Fill in each lane's scores and value, and as its policy the moves that the skill accepts."""
    verdicts = asked.verdicts
    for row, lane in enumerate(asked.lanes):
        pos = asked.records[lane]
        least = least_accepted(game, pos, level, scores)
        best = 0
        accepted = 0
        for move in range(game.cells + 1):
            score = scores[move]
            if score >= 0:  # the move is legal
                best = max(best, score)
                if level == 1:  # passes only when nothing else is left
                    accepts = game.is_sensible(pos, move) if move < game.cells else accepted == 0
                else:
                    accepts = score >= least
                verdicts.scores[row, move] = score
                verdicts.policy[row, move] = accepts
                accepted += accepts
        if best == WINNING:
            value = 1.0
        elif best == LOSING:
            value = -1.0
        else:
            value = math.tanh(game.evaluate(pos) / game.traits.decisive_lead)
        verdicts.value[row] = value
