"""What a game tells `master`: its features, and whatever it knows of forced moves.

`master` has one search and one learner for all games. The search walks a *state*, which is a game's
own quick record of the line that is being searched. The evaluation is a sum of learned weights, one
for each feature that the position has.

Values are whole numbers, for the side to move. UNIT stands for a clear lead. A game that is proven
to be won on ply p is worth WIN - p, so a sooner win is worth more.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.jit.decorators import inlined
from connectgen.jit.methods import with_jitted_methods
from connectgen.jit.records import Record, layout
from connectgen.jit.rng import Stream
from connectgen.jit.scalar import peek, unsigned

State = Record

UNIT = 1024
LARGEST_EVALUATION = 20_000
WIN, PROVEN = 30_000, 28_000
UNSURE = 4000  # taken off a win or a loss that rests on moves which were not all tried
LEVELS = 96  # the deepest that a search goes
NEVER = 1 << 60  # as a number of nodes
MOST_FEATURES = 2304


def state_layout(**own_fields: Any) -> np.dtype[Any]:
    return layout(
        level=np.int64,  # plies from the root of the search
        ply=np.int64,
        nodes_left=np.int64,  # negative once the search must stop
        stop_at=np.int64,  # the address of the `Stop` flag
        salt=np.int64,  # mixed into every key, so that a new one makes all old entries miss
        complete=np.int64,  # whether `list_moves` left out only moves that are proven to lose
        **own_fields,
    )


class Style(NamedTuple):
    """How selective the search is. Depths are in plies, and values in the game's own units."""

    margin: int = 400  # an evaluation this far outside the window is trusted at depth 1
    margin_step: int = 200  # and this much more for each further ply
    width: int = 1000  # the moves that are tried at depth 1
    width_step: int = 0
    reduction: int = 8  # how much less deeply late moves are searched
    sorting_depth: int = 1000  # from here on, moves are ordered by evaluating them
    history: int = 16  # the weight of earlier cut-offs in the order of moves
    forced_cost: int = 4  # the quarter plies that a move costs, where there are few to choose from
    probcut: int = 0  # if not 0, the margin by which a shallow search may stand for a deep one
    delaying: int = 0  # the quarter plies taken from a forcing move that only puts off a threat
    unvisited_depth: int = 1000  # from here on, a position that the table lacks loses a ply
    window: int = 0  # if not 0, how far the root's value is expected to move in one iteration
    flexible: bool = False  # the nodes are a mean: a settled move takes fewer, and a hard one more
    decisive: int = UNIT  # the evaluation that is reported as a value of 0.7


class Course(NamedTuple):
    """How `train patterns` learns by default."""

    games: int
    nodes: int  # for each move
    longest_opening: int  # random plies
    rate: float
    noise: int = 60  # in the choice of moves, as an evaluation


class Expertise(NamedTuple):
    """All that `master` needs to know about a game. `Rules.expertise` gives it."""

    name: str  # of the weights; rules that have the same name can share them
    build: Callable[[], "Patterns"]  # with new `tables`, whose `weights` the caller sets
    state: np.dtype[Any]
    # A row for each learned part of a weight, giving its parameter. Weights that are the same by
    # symmetry share theirs. In the first row, that is the lowest of their own indices.
    ties: Callable[[], Array]
    style: Style
    course: Course
    point: int = 0  # in a game that is counted, the value of a lead of one


class Features(NamedTuple):
    """A list of weights, each with the number of times that it counts."""

    indices: Array
    amounts: Array


@with_jitted_methods
class Patterns:
    """A NamedTuple with a record `tables`, which has the int16 array `weights`."""

    if TYPE_CHECKING:

        @property
        def tables(self) -> Record: ...

    @abstractmethod
    def begin(self, state: State, pos: Position) -> None:
        """Make this position the root. `level` and `ply` are set already."""

    @abstractmethod
    def push(self, state: State, move: int) -> None:
        """Make a move. The caller then raises `level` and `ply`."""

    @inlined
    def pop(self, state: State, move: int) -> None:
        """Take it back, if the state does not keep each level apart. `level` is lowered first."""

    @abstractmethod
    def key(self, state: State) -> int:
        """A 64-bit hash of the position."""

    @abstractmethod
    def proven(self, state: State) -> int:
        """The value of a game that is over or plainly decided, or else UNKNOWN."""

    @abstractmethod
    def list_moves(self, state: State, out: Array) -> int:
        """List the moves worth trying, with their priorities, and set `state.complete`."""

    @abstractmethod
    def evaluate(self, state: State) -> int:
        """The sum of the weights of `features`."""

    @abstractmethod
    def features(self, state: State, out: Features) -> int:
        """List them, and return their number."""

    @inlined
    def priority(self, state: State, move: int) -> int:
        """For games that share one `list_moves`: a move's score, as a scorer would mean it."""
        return 1

    @inlined
    def is_forced(self, state: State) -> bool:
        """Whether just one move is worth trying. The search then never stops to evaluate."""
        return False

    @inlined
    def is_calm(self, state: State) -> bool:
        """False if the mover faces a threat, which makes its evaluation too unsafe to prune by."""
        return True

    @inlined
    def quiesce(self, state: State, beta: int) -> int:
        """The value of a leaf. A game may look for a win by forcing moves here."""
        return self.evaluate(state)

    @inlined
    def move_features(self, state: State, move: int, out: Features) -> int:
        """For a game that learns its priorities too: those whose weights add up to this move's."""
        return 0

    @inlined
    def solving_cost(self, state: State) -> int:
        """About how many nodes `solve` would take."""
        return NEVER

    @inlined
    def solve(self, state: State, alpha: int, beta: int) -> int:
        """The exact value, or a bound on it at or beyond alpha or beta."""
        return 0

    @inlined
    def opening_move(self, game: Game, pos: Position, stream: Stream) -> int:
        """A random move to start a training game with."""
        return game.random_move(pos, stream)


@inlined
def spend(state: State, nodes: int) -> bool:
    """Count some nodes. Returns whether the search may go on."""
    state.nodes_left = -1 if peek(state.stop_at) else state.nodes_left - nodes
    return bool(state.nodes_left >= 0)


@inlined
def put_feature(out: Features, count: int, index: int, amount: int) -> int:
    out.indices[unsigned(count)], out.amounts[unsigned(count)] = index, amount
    return count + 1


@inlined
def bounded(evaluation: int) -> int:
    return max(-LARGEST_EVALUATION, min(evaluation, LARGEST_EVALUATION))


@inlined
def make(patterns: Patterns, state: State, move: int) -> None:
    patterns.push(state, move)
    state.level, state.ply, state.nodes_left = state.level + 1, state.ply + 1, state.nodes_left - 1


@inlined
def take_back(patterns: Patterns, state: State, move: int) -> None:
    state.level, state.ply = state.level - 1, state.ply - 1
    patterns.pop(state, move)
