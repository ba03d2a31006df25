"""What a game must tell `master`: its features, and whatever it knows of forced moves.

`master` is a player with one alpha-beta search, and one learner, for all games. A game joins in by
giving an `Expertise`, the heart of which is its subclass of `Patterns`.

The search walks a *state*: a record in which the game keeps the moves being searched, in
whatever form is quickest. Its `level` is the number of plies from the root. The evaluation is a sum
of learned weights, one for each *feature* that the position has, such as a pattern of stones.

Values are whole numbers, for the side to move. A game that is proven to be won on ply p is worth
WIN - p, so a sooner win is worth more, and a loss is worth the negative of that.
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

State = Record  # of a type that `state_layout` made

# The scale of values, from the smallest up.
UNIT = 1024  # a clear lead
LARGEST_EVALUATION = 20_000  # anything larger comes from the end of a game
PROVEN = 28_000  # anything larger is a proven win
WIN = 30_000
UNSURE = 4000  # taken off a win or a loss that rests on moves which were not all tried

LEVELS = 96  # the deepest that a search goes
NEVER = 1 << 60  # a number of nodes that no search reaches
MOST_FEATURES = 2304  # that a position of any game may have


def state_layout(**own_fields: Any) -> np.dtype[Any]:
    """Return the record type of a state: the fields that the search needs, and a game's own."""
    return layout(
        level=np.int64,  # plies from the root of the search
        ply=np.int64,  # plies from the start of the game
        nodes_left=np.int64,  # negative once the search must stop
        stop_at=np.int64,  # the address of the `Stop` flag, which Ctrl-C sets
        salt=np.int64,  # mixed into the keys of hash tables, so that a new salt empties them
        complete=np.int64,  # whether `list_moves` left out only moves that are proven to lose
        **own_fields,
    )


class Style(NamedTuple):
    """The settings that suit the search to a game, mostly by how much it prunes.

    Depths are in plies, and margins are on the scale of values. A depth or a width of 1000 is
    never reached, and so turns its method off. `players/master/search.py` shows each at work.
    """

    # Futility pruning.
    margin: int = 400  # an evaluation this far outside the window is trusted at depth 1
    margin_step: int = 200  # what each further ply adds to that
    # Late move pruning and reductions.
    width: int = 1000  # the number of quiet moves that are tried at depth 1
    width_step: int = 0  # what each further ply adds to that
    reduction: int = 8  # move n is searched about reduction / 32 * log2(n) * log2(depth) plies less
    # The order of moves.
    sorting_depth: int = 1000  # from this depth on, moves are ordered by evaluating them
    history: int = 16  # the weight of the history heuristic (earlier cut-offs), in sixteenths
    # Other changes of depth.
    forced_cost: int = 4  # the quarter plies that a move costs, where there are few to choose from
    probcut: int = 0  # if not 0, the margin by which a shallow search may stand for a deep one
    delaying: int = 0  # the quarter plies taken from a forcing move that only puts off a threat
    unvisited_depth: int = 1000  # from this depth on, a position not in the hash table loses a ply
    # The root.
    window: int = 0  # if not 0, the aspiration window: how far an iteration should move the value
    flexible: bool = False  # the node budget is a mean: an easy move takes less, a hard one more
    decisive: int = UNIT  # the evaluation that users are shown as 0.7, on a scale from -1 to 1


class Course(NamedTuple):
    """The default settings with which `train patterns` learns a game's weights by self-play."""

    games: int  # to play in all
    nodes: int  # to search for each move
    longest_opening: int  # each game starts with up to this many random plies
    rate: float  # the learning rate
    noise: int = 60  # the size of the random bonus that varies the choice of moves, as a value


class Expertise(NamedTuple):
    """All that `master` needs to know about a game. `Rules.expertise` gives it."""

    name: str  # of the weights; rules that have the same name can share them
    build: Callable[[], "Patterns"]  # each call has new `tables`, whose `weights` the caller sets
    state: np.dtype[Any]  # from `state_layout`
    # Says which weights learn together. A weight is the sum of one or more learned parameters, and
    # `ties()[n, weight]` is the index of its nth parameter. Weights that are the same by symmetry
    # share their parameters. In row 0, a parameter has the index of the first weight to share it.
    ties: Callable[[], Array]
    style: Style
    course: Course
    point: int = 0  # in a game that is won on points, the value of a lead of one point


class Features(NamedTuple):
    """Room for a list of features, as two arrays side by side."""

    indices: Array  # of their weights
    amounts: Array  # how many times each weight counts


@with_jitted_methods
class Patterns:
    """The questions that `master`'s search asks of a game, each about the state's current position.

    A subclass is also a NamedTuple, with a record `tables` that has the int16 array `weights`. It
    must define the abstract methods, and may replace the others. All run in jitted code only.
    """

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
        """Take a move back, after the caller has lowered `level` and `ply`.

        A state that keeps a position for each level has nothing to do.
        """

    @abstractmethod
    def key(self, state: State) -> int:
        """Return a 64-bit hash of the position."""

    @abstractmethod
    def proven(self, state: State) -> int:
        """Return the value of a game that is over or plainly decided, or else UNKNOWN."""

    @abstractmethod
    def list_moves(self, state: State, out: Array) -> int:
        """List the moves worth trying in `out`, set `state.complete`, and return their number.

        Each is `(priority << MOVE_BITS) | move`, as in `kit/scores.py`. Higher priorities are
        tried first.
        """

    @abstractmethod
    def evaluate(self, state: State) -> int:
        """Return the position's estimated value: the sum of the weights of its `features`."""

    @abstractmethod
    def features(self, state: State, out: Features) -> int:
        """List the position's features in `out`, for the learner, and return their number."""

    @inlined
    def priority(self, state: State, move: int) -> int:
        """Return a move's score, on the scale of `Game.score_moves`.

        The search never asks for it. It is for a `list_moves` that several games share.
        """
        return 1

    @inlined
    def is_forced(self, state: State) -> bool:
        """Return whether just one move is worth trying. If so, the search goes past its depth."""
        return False

    @inlined
    def is_calm(self, state: State) -> bool:
        """Return whether the mover faces no threat, so that its evaluation is safe to prune by."""
        return True

    @inlined
    def quiesce(self, state: State, beta: int) -> int:
        """Return the value of a leaf. A game may look for a win by forcing moves here."""
        return self.evaluate(state)

    @inlined
    def move_features(self, state: State, move: int, out: Features) -> int:
        """List the features whose weights add up to a move's priority, and return their number.

        Only a game that learns its priorities has any.
        """
        return 0

    @inlined
    def solving_cost(self, state: State) -> int:
        """Return about how many nodes `solve` would take, or NEVER in a game with no solver."""
        return NEVER

    @inlined
    def solve(self, state: State, alpha: int, beta: int) -> int:
        """Return the exact value, or a bound on it at or beyond alpha or beta."""
        return 0

    @inlined
    def opening_move(self, game: Game, pos: Position, stream: Stream) -> int:
        """Return a random move for the opening of a training game."""
        return game.random_move(pos, stream)


@inlined
def spend(state: State, nodes: int) -> bool:
    """Take some nodes from the budget. Return whether it lasts, and no one has asked for a stop."""
    state.nodes_left = -1 if peek(state.stop_at) else state.nodes_left - nodes
    return bool(state.nodes_left >= 0)


@inlined
def put_feature(out: Features, count: int, index: int, amount: int) -> int:
    """Append a weight's index and amount to a list of `count` features. Return the new count."""
    out.indices[unsigned(count)] = index
    out.amounts[unsigned(count)] = amount
    return count + 1


@inlined
def bounded(evaluation: int) -> int:
    """Clamp an evaluation, so that it can never be taken for a win or a loss."""
    return max(-LARGEST_EVALUATION, min(evaluation, LARGEST_EVALUATION))


@inlined
def make(patterns: Patterns, state: State, move: int) -> None:
    """Make a move in the search: go one level deeper, at the cost of one node."""
    patterns.push(state, move)
    state.level += 1
    state.ply += 1
    state.nodes_left -= 1


@inlined
def take_back(patterns: Patterns, state: State, move: int) -> None:
    """Undo `make`. The node stays spent."""
    state.level -= 1
    state.ply -= 1
    patterns.pop(state, move)
