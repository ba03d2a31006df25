"""`TextEnv`: a whole game in words, for a language model.

TRL's `environment_factory` offers the model every public method as a tool, apart from `reset` and
`get_reward`. So the class has no other public method than `move`, whose docstring the model reads.
"""

import weakref
from numbers import Integral
from typing import Any, Unpack

import numpy as np

from connectgen.api.analysis import prompt
from connectgen.api.arguments import rules_from
from connectgen.api.board import Board, as_board
from connectgen.api.checking import checked
from connectgen.api.episodes import Episode, Terms
from connectgen.api.tasks import NO_LEGAL_ANSWER, graded_reward, move_given
from connectgen.api.types import GameOptions, Player, Players
from connectgen.core.batch import RESIGNED
from connectgen.core.errors import RunError, UsageError
from connectgen.core.numbers import choose_seed
from connectgen.core.stop import Stop
from connectgen.datasets.formats.text.prompts import usual_template
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import DEFAULT_GAME
from connectgen.games.spec import Rules
from connectgen.players.interface import POLICY, SCORES
from connectgen.players.judge import Judge
from connectgen.players.spec import parse_player

QUESTION = "What is your move?"
ENDINGS = {1: "you win", 0: "it is a draw", -1: "you lose"}  # by the model's reward
FORFEITS = {"illegal": "That is no legal move.", "unanswered": "That names no one move."}
LOST = -1.0  # the reward for a game that is left unfinished


class TextEnv:
    """One game in words against an opponent, in the shape of TRL's `environment_factory`.

    The opponent's reply depends only on the seed and the moves so far. So rollouts that share a
    seed meet the same opponent, and their rewards differ by the model's moves alone.

    Args:
        game: The name of a game, such as "connect4".
        opponent: Any player, or a list from which the seed draws one.
        side: The model's side: "X" or 0, "O" or 1, or None for the seed to draw it.
        judge: A player whose values fill `move_rewards`, such as "perfect".
        opening: The random plies that begin a game. By default, enough to vary the games.
        **options: The game's own options, as in `GameOptions`.

    Attributes:
        board: The `Board` of the game.
        move_rewards: With a `judge`, what `graded_reward` gives for each of the model's plies.
        forfeit: "illegal" or "unanswered" if such a reply lost the game, and otherwise None.

    Example:
        >>> env = connectgen.TextEnv("tictactoe", opponent=5, side="X")
        >>> text = env.reset(seed=1)
        >>> text = env.move("I play 5.")
        >>> env.board.ply
        2
        >>> env.move("5")
        'That is no legal move. The game is over: you lose.'
    """

    @checked
    def __init__(
        self,
        game: str = DEFAULT_GAME,
        *,
        opponent: Players = 3,
        side: str | int | None = None,
        judge: Player | None = None,
        opening: int | None = None,
        **options: Unpack[GameOptions],
    ) -> None:
        self._rules = rules_from(game, options)
        self._episode = Episode(Terms.of(self._rules, opponent, side, opening))
        self._judge = None
        if judge is not None:
            self._judge = Judge(parse_player(judge), self._rules, Stop())
            weakref.finalize(self, self._judge.close)
            # Ask it about no position at all, so that a player that cannot judge is refused now.
            self._judge.positions(self._episode.game.positions, POLICY, asked=False)
        self._template = _turn_template(self._rules)
        self._has_begun = False
        self._failure: Exception | None = None
        self.board: Board = as_board(self._episode.game, self._episode.players)
        self.move_rewards: list[float] = []
        self.forfeit: str | None = None

    @checked
    def reset(self, seed: int | None = None, **ignored: Any) -> str:
        """Start a game.

        Args:
            seed: Draws the side, the opening, any opponent from a list, and the opponent's moves.
                By default it is drawn at random.
            **ignored: Any other columns of a dataset's row, which TRL passes too.

        Returns:
            The rules, the model's side and the board, as text.

        Example:
            >>> env = connectgen.TextEnv("tictactoe", opponent=1)
            >>> env.reset(seed=7) == env.reset(seed=7)
            True
        """
        random = np.random.default_rng(choose_seed(seed))
        episode = self._episode
        self._has_begun = False
        episode.seed(random)
        episode.begin(random)
        self._has_begun = True
        self._failure = None
        self.board = as_board(episode.game, episode.players)
        self.move_rewards = []
        self.forfeit = None
        preface = f"{self._rules.summary()} You play {'XO'[episode.side]}."
        return f"{preface.strip()}\n\n{self._position()}"

    def move(self, move: str) -> str:
        """Make your move in the game. An illegal move loses.

        Args:
            move: One legal move.

        Returns:
            The opponent's reply and the new board, or the result.
        """
        self._require_game()
        if self.board.done:
            raise UsageError("the game is already over")
        legal = self.board.legal + _whole_moves(self._episode.game)
        name = move_given(_as_text(move), legal)
        if name not in legal:
            return self._forfeit("unanswered" if name is None else "illegal")
        try:
            return self._play(name)
        except Exception as error:  # a trainer would only show it to the model, and go on
            self._failure = error
            raise

    def get_reward(self) -> float:
        """Score the game. One that was left unfinished is lost, so that stalling never pays.

        If the opponent or the judge failed, this raises RunError, so that the model is not blamed.

        Returns:
            1 for the model's win, 0 for a draw, and otherwise -1.

        Example:
            >>> env = connectgen.TextEnv("tictactoe", opponent=1)
            >>> text = env.reset()
            >>> env.get_reward()
            -1.0
        """
        self._require_game()
        return float(self._episode.reward) if self.board.done else LOST

    def _require_game(self) -> None:
        """Refuse to go on before the first `reset`, or after one of our own players has failed."""
        if not self._has_begun:
            raise UsageError("call reset to start a game")
        if self._failure:
            raise RunError(f"the game could not go on: {self._failure}") from self._failure

    def _forfeit(self, cause: str) -> str:
        """End the game as the model's loss, and say why. `cause` is one of the FORFEITS."""
        self.forfeit = cause
        self._episode.game.resign()
        if self._judge:
            self.move_rewards.append(NO_LEGAL_ANSWER)
        return f"{FORFEITS[cause]} {self._ending()}"

    def _play(self, name: str) -> str:
        """Play a legal move and any reply, and return what the model sees next."""
        rules = self._rules
        game = self._episode.game
        for cell in rules.parse_plies(name, game.moves):
            ply = rules.move_name(cell)
            if self._judge:
                self.move_rewards.append(_graded(self._judge, game, ply))
            self.board.play(ply)
        played = self.board.ply
        self._episode.reply()

        opponent = "OX"[self._episode.side]
        news = []
        if reply := game.moves[played:]:
            news.append(f"{opponent} played {rules.write_line(reply)}.")
        if game.end == RESIGNED:
            news.append(f"{opponent} resigned.")
        if game.end:
            return " ".join([*news, self._ending()])
        return "\n\n".join([*news, self._position()])

    def _position(self) -> str:
        """Return the board and the question, in the words of `prompt`."""
        options = Stated.of(self._rules).options
        (text,) = prompt(self.board.line, game=self._rules.game, template=self._template, **options)
        return text

    def _ending(self) -> str:
        """Say how the finished game went for the model."""
        return f"The game is over: {ENDINGS[self._episode.reward]}."


def _as_text(move: object) -> str:
    """Return what the model gave as text. A tool call may hold a number, or nothing."""
    if isinstance(move, bool) or not isinstance(move, str | Integral | None):
        raise UsageError(f"a move is text, not {type(move).__name__}")
    return "" if move is None else str(move)


def _turn_template(rules: Rules) -> str:
    """Return the usual template, as it is shown at each of the model's turns."""
    template = usual_template(rules, QUESTION)
    # The rules are said once, by `reset`, since every token is paid for again at each move.
    template = template.replace("{rules}", "")
    # A model that answered with a move alone would never call its tool.
    return template.replace("Answer with", "Play").replace(" alone", "").strip()


def _whole_moves(game: Playthrough) -> list[str]:
    """Return the names of whole moves, such as `a2a3`, or none if the game moves no pieces."""
    rules = game.rules
    if not rules.moves_pieces:
        return []
    picked = rules.picked(game.moves)
    if picked is not None:
        return [rules.move_name(picked) + rules.joiner + target for target in game.legal_names]
    moves = []
    for piece in game.legal_names:
        after = game.copy()
        after.play_text(piece)
        moves += _whole_moves(after)
    return moves


def _graded(judge: Judge, game: Playthrough, name: str) -> float:
    """Return what `graded_reward` gives a legal ply, by the `values` that `export` would write."""
    has_scores = judge.player.has_scores
    found = judge.positions(game.positions, SCORES if has_scores else POLICY)
    values = found.scores[0] if has_scores else found.policy[0]
    cells = np.flatnonzero(game.legal)
    legal = [game.rules.move_name(cell) for cell in cells.tolist()]
    (reward,) = graded_reward([name], legal=[legal], values=[values[cells].tolist()])
    return reward
