"""`Board`: one game, for a person at a prompt or a program that plays a move at a time.

The game itself is a `Playthrough`, as in `play` and `show`. This adds what lies above the rules:
players, datasets and pictures.
"""

import importlib.util
import io
import reprlib
from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Unpack

import numpy as np

from connectgen.analysis.diagram import plain_board
from connectgen.api.arguments import inputs_of, rules_from, stated_from
from connectgen.api.checking import checked
from connectgen.api.players import KeptPlayers
from connectgen.api.types import GameOptions, Games, Player
from connectgen.core.batch import RESIGNED, Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import choose_seed, whole_number
from connectgen.datasets.reading.batches import read_game
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.boards import write_board
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.lines import is_board
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE, RESIGN
from connectgen.games.registry import DEFAULT_GAME, PRESETS
from connectgen.jit import rng
from connectgen.jobs.analyze import set_up
from connectgen.players.spec import parse_player

RESIGNATION = "resign"  # what `choose` returns for it, and `play` takes


class Board:
    """One game, which is played a move at a time.

    It prints as the terminal's board, and a notebook shows its picture. It can be copied and
    pickled, and two boards are equal if they have the same rules and the same moves. A move is one
    ply, so in some games the same side moves again: `side` says who is to move.

    Args:
        game: The name of a game, such as "connect4".
        line: The position to begin from, as moves in the game's notation or as a board.
        **options: The game's own options, as in `GameOptions`.

    Example:
        >>> board = connectgen.Board("tictactoe", "5 1")
        >>> board.play("9")
        >>> board
        Board('tictactoe', '5 1 9')
        >>> board.legal
        ['2', '3', '4', '6', '7', '8']
    """

    __hash__: ClassVar[None] = None  # type: ignore[assignment]  # since it changes

    @checked
    def __init__(
        self, game: str = DEFAULT_GAME, line: str = "", **options: Unpack[GameOptions]
    ) -> None:
        rules = rules_from(game, options)
        if is_board(line):
            played = Playthrough(rules, start=line)
        elif line:
            played = set_up(rules, line, notation=True)
        else:
            played = Playthrough(rules)
        self.__setstate__((played, KeptPlayers(rules), set()))

    @classmethod
    @checked
    def of(
        cls,
        games: Games,
        index: int = 0,
        *,
        game: str | None = None,
        **options: Unpack[GameOptions],
    ) -> "Board":
        """Open a recorded game at its last move. One that was resigned can be played on.

        Args:
            games: A dataset, as a path or a table.
            index: Which of its games, counting from 0.
            game: The name of the game, for a dataset that does not say.
            **options: The game's own options, for a dataset that does not say.

        Returns:
            A board from which `undo` steps back through the game.

        Example:
            >>> games = connectgen.generate("tictactoe", 10, player=1, seed=1)
            >>> connectgen.Board.of(games, 3).done
            True
        """
        place = whole_number("index", index)
        with open_datasets(inputs_of(games, game), stated_from(game, options)) as datasets:
            if len(datasets) > 1:
                raise UsageError(f"Board.of takes one dataset, not {len(datasets)}")
            rules = datasets[0].known_rules()
            stored = read_game(datasets[0], place)
        stored.require_valid()
        rules = rules.for_game(stored.batch, 0)
        cells = cell_table(rules)[stored.batch.moves].tolist()
        return as_board(Playthrough(rules, cells), KeptPlayers(rules))

    @property
    def legal(self) -> list[str]:
        """The names of the legal moves. In Breakthrough these are pieces, and then targets."""
        return self._game.legal_names

    @property
    def line(self) -> str:
        """The moves so far. If play began from a board, this is the board as it stands."""
        game = self._game
        if not game.start:
            return game.rules.write_line(game.moves)
        line = write_board(game.rules, game.board, game.side)
        if (picked := game.rules.picked(game.moves)) is not None:
            line += f" # {game.rules.move_name(picked)} is picked"
        return line

    @property
    def side(self) -> int:
        """Who is to move: 0 for X and 1 for O."""
        return self._game.side

    @property
    def ply(self) -> int:
        """The number of plies so far."""
        return int(self._game.record["ply"])

    @property
    def done(self) -> bool:
        """Whether the game is over."""
        return bool(self._game.end)

    @property
    def result(self) -> int:
        """+1 if X won, -1 if O won, and 0 in a draw or before the end."""
        return self._game.result

    @property
    def planes(self) -> Array:
        """What a network sees, as uint8, by plane, row and column."""
        return self._game.planes_for(self._game.side)

    def play(self, move: str | int | np.integer[Any]) -> None:
        """Make a move. An illegal one raises UsageError, and changes nothing.

        Args:
            move: A name, such as "4" or "d3"; a piece with its target, such as "a2a3"; or "resign".
                A number is a cell, and never a name.

        Example:
            >>> board = connectgen.Board("tictactoe")
            >>> board.play("5")
            >>> board.play(0)
            >>> board.line
            '5 1'
        """
        try:
            if move.__class__ is not str or move == RESIGNATION:
                self._play_other(move)
            elif self._game.play_text(move) > 1:
                self._whole_moves.add(self.ply)
        except UsageError as error:
            raise UsageError(f"cannot play {reprlib.repr(move)}: ", *error.args) from None

    def _play_other(self, move: object) -> None:
        """Play what is no plain name: a cell, the resignation, or numpy's kind of text."""
        game = self._game
        if isinstance(move, str):
            return game.resign() if move == RESIGNATION else self.play(str(move))
        if isinstance(move, bool) or not isinstance(move, Integral):
            raise UsageError(f"a move is a name or a cell, not {type(move).__name__}")
        try:
            game.play(int(move))
        except UsageError as error:
            if str(move) not in game.legal_names:
                raise
            raise UsageError(*error.args, f' (a number is a cell: the name is "{move}")') from None

    def undo(self) -> None:
        """Take back the last `play`, or else the last ply of the line that the board began with.

        Example:
            >>> board = connectgen.Board("tictactoe", "5 1")
            >>> board.undo()
            >>> board.line
            '5'
        """
        game = self._game
        moves = game.moves
        if game.end == RESIGNED:
            game.restart(moves)
            return
        if not moves:
            raise UsageError("there is no move to take back")
        plies = game.rules.plies_per_move if self.ply in self._whole_moves else 1
        self._whole_moves.discard(self.ply)
        game.restart(moves[:-plies])

    def copy(self) -> "Board":
        """Copy the game, with its moves.

        Returns:
            A board on which moves leave this one alone.

        Example:
            >>> board = connectgen.Board("tictactoe")
            >>> board.copy().play("5")
            >>> board.ply
            0
        """
        return as_board(self._game.copy(), self._players, self._whole_moves)

    __copy__ = copy

    @checked
    def choose(self, player: Player, *, seed: int | None = None) -> str:
        """Ask a player for its move, without making it. The player stays ready for the next call.

        Args:
            player: Any player, such as 3, "mcts:sims=200" or a `Net`.
            seed: Fixes the choice for each position. By default it is drawn at random.

        Returns:
            The name of the move, or "resign" from an engine that does so.

        Example:
            >>> connectgen.Board("tictactoe", "1 4 2 5").choose(5)
            '3'
        """
        game = self._game
        spec = parse_player(player)
        streams = rng.streams_for(choose_seed(seed), rng.PLAYING, np.array([self.ply]))
        if game.end:
            raise UsageError("there is no move to choose: the game is already over")
        with game.positions.unchanged(LANE):  # a player may reorder the lists in a position
            cell = int(self._players.choose(spec, game.positions, LANE, streams)[0])
        return RESIGNATION if cell == RESIGN else game.rules.move_name(cell)

    def __str__(self) -> str:
        """Draw the board as `play` does, and say how the game stands."""
        return plain_board(self._game)

    def __repr__(self) -> str:
        """Return the call that makes a board in this position."""
        rules = self._game.rules
        presets = [name for name, preset in PRESETS.items() if preset == rules]
        arguments = [repr(presets[0] if presets else rules.game)]
        if self.line:
            arguments.append(repr(self.line))
        if not presets:
            arguments += [f"{name}={value!r}" for name, value in Stated.of(rules).options.items()]
        return f"Board({', '.join(arguments)})"

    def _repr_png_(self) -> bytes | None:
        """Return the picture for a notebook, or None without the `plot` extra."""
        if not importlib.util.find_spec("matplotlib"):
            return None
        from connectgen.analysis.picture import draw

        file = io.BytesIO()
        draw(self._game, self._game.state).savefig(file, format="png")
        return file.getvalue()

    def __eq__(self, other: object) -> bool:
        """Return whether another board has the same rules, beginning, moves and ending."""
        if not isinstance(other, Board):
            return NotImplemented
        ours, *_ = self.__getstate__()
        theirs, *_ = other.__getstate__()
        return ours.__getstate__() == theirs.__getstate__()

    def __getstate__(self) -> tuple[Playthrough, KeptPlayers, set[int]]:
        """Return all that a board holds."""
        return self._game, self._players, self._whole_moves

    def __setstate__(self, state: tuple[Playthrough, KeptPlayers, set[int]]) -> None:
        """Set all that a board holds: its game, its players, and `_whole_moves`.

        That has the value of `ply` after each `play` that made several plies at once, such as
        "a2a3", so that `undo` takes those back together.
        """
        self._game, self._players, self._whole_moves = state


def as_board(game: Playthrough, players: KeptPlayers, whole_moves: Iterable[int] = ()) -> Board:
    """Return a board that holds this game and these players themselves, and not copies."""
    board = Board.__new__(Board)
    board.__setstate__((game, players, set(whole_moves)))
    return board
