"""Checking an engine by playing random games with it.

Many games advance together, a ply at a time, so a fault comes with the shortest faulty game.
Each is played along with its *images*: the same game under each symmetry that the rules declare. A
*lane* is a game's index among them all.
"""

import inspect

import numpy as np

from connectgen.core.batch import UNSAID, Array
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import UsageError
from connectgen.games.interface import Game
from connectgen.games.kit.scores import new_scores
from connectgen.games.playing.cells import symmetries
from connectgen.games.playing.planes import Planes
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.states import states_in
from connectgen.games.spec import Rules, Symmetry
from connectgen.jit import rng
from connectgen.jobs.check.position import CAUSES, NO_MOVE, Scratch, examine
from connectgen.jobs.check.shortcuts import check_quick_replay, check_shortcuts
from connectgen.jobs.check.trail import Method, Trail, flaw


def check(rules: Rules, games: int, seed: int, trail: Trail | None = None) -> int:
    """Check a game in this process, and return the number of positions tried.

    Raises RunError for a fault. `check_apart` calls this with bounds checks on.
    """
    trail = trail or Trail(rules)
    try:
        tried = _check_engine(rules, games, seed, trail)
        check_shortcuts(rules, games, seed, trail)
        check_quick_replay(rules, games, seed, trail)
    except IndexError as error:
        if error.args != ("index is out of bounds",):  # not numba's words, so Python code failed
            raise
        cause = f"{trail.method} reads or writes out of bounds, here or on the next move"
        raise trail.flaw(cause) from None
    return tried


def _check_engine(rules: Rules, games: int, seed: int, trail: Trail) -> int:
    """Play random games, and examine every position. Return the number of positions."""
    # Note the specs' endings before the engine is built. One that the engine adds would be unknown
    # to a reader of its files.
    endings = [code for code, name in enumerate(END_NAMES) if name]
    images = symmetries(rules)
    tables = [Positions(rules, games) for _ in images]  # the games, and then their images
    positions = tables[0]
    game = positions.game
    if game.cells != rules.cells:  # which must agree, since both size buffers
        cause = f"the engine has {game.cells} cells, but the spec's board has {rules.cells}"
        raise flaw(rules, cause)
    _check_declarations(rules, game)
    _check_methods(rules, type(game))
    scratch = Scratch(
        spares=Positions(rules, 2).records,
        listed=np.empty(rules.cells + 2, np.int64),
        scores=new_scores(game),
        planes=Planes.blank(rules, 1),
        calling=trail.calling,
        turn_plies=rules.plies_per_move if rules.alternates or rules.moves_pieces else 0,
    )
    lanes = np.arange(games)  # of the games that go on
    streams = rng.streams_for(seed, rng.PLAYING, lanes)
    random = np.random.default_rng(seed)
    legal = np.zeros((games, rules.cells + 1), np.bool_)
    max_plies = min(rules.max_plies, game.max_plies)
    tried = 0

    trail.step(Method.COPY)
    for table in tables:
        table.reset(lanes)
    while len(lanes):
        if positions.records["ply"][lanes[0]] >= max_plies:
            cause = f"the game is not over after max_plies, {max_plies}"
            raise flaw(rules, cause, positions.moves_in(lanes[0]))
        for lane in lanes.tolist():
            moves = positions.moves_in(lane)
            trail.step(Method.IS_LEGAL, moves)
            fault, move = examine(
                game, positions.records[lane], streams[lane], scratch, legal[lane]
            )
            if fault:
                raise flaw(rules, CAUSES[fault], moves if move == NO_MOVE else [*moves, move])
        # Names are slow to check, so take one game: if possible, one in which passing is legal.
        lane = lanes[legal[lanes, rules.cells].argmax()]
        _check_names(rules, positions.moves_in(lane), legal[lane])
        before = _check_images(tables, lanes, trail)

        # Adding 1 to each legal move's random number makes `argmax` choose a random legal move.
        chosen = (random.random(legal[lanes].shape) + legal[lanes]).argmax(axis=1)
        trail.step(Method.PLAY)
        for table, image in zip(tables, images, strict=True):
            table.play(lanes, image[chosen])
        _check_stones(positions, lanes)
        after = _check_images(tables, lanes, trail)
        trail.warning = trail.warning or _hidden_state(positions, lanes, before, after)

        tried += len(lanes)
        is_over = positions.records["end"][lanes] != UNSAID
        for lane in lanes[is_over]:
            _check_outcome(positions, lane, endings)
        lanes = lanes[~is_over]
    return tried


def _check_declarations(rules: Rules, game: Game) -> None:
    """Require what the spec says of turns to make sense, and X to move first."""
    if game.start["side"]:
        raise flaw(rules, "pos.side must be 0 at the start, since X is the side that moves first")
    if rules.moves_pieces and rules.alternates:
        raise flaw(rules, "the game moves_pieces, so it must declare alternates = False")
    for name in rules.state_planes:
        if name not in rules.own_planes:
            raise flaw(rules, f"state_planes names {name!r}, which is not among own_planes")


def _check_methods(rules: Rules, engine: type[Game]) -> None:
    """Require an engine's methods to take the arguments of those that they replace."""
    for name, default in vars(Game).items():
        method = getattr(engine, name)
        if hasattr(method, "py_func"):  # it is jitted
            wanted = inspect.signature(default).parameters
            try:
                inspect.signature(method).bind(*wanted)
            except TypeError:
                raise flaw(rules, f"{name} must take ({', '.join(wanted)})") from None
    if rules.own_planes and engine.mark_planes is Game.mark_planes:
        raise flaw(rules, "the spec names own_planes, so the engine must define mark_planes")


def _check_outcome(positions: Positions, lane: int, endings: list[int]) -> None:
    """Require a finished game to have an end and a result that a file can hold."""
    pos = positions.records[lane]
    if pos["end"] not in endings:
        cause = (
            f"play sets pos.end to {pos['end']}, which no spec declares: "
            "call new_ending in spec.py, and import its code from there"
        )
        raise flaw(positions.rules, cause, positions.moves_in(lane))
    if pos["result"] not in (-1, 0, 1):
        cause = f"play sets pos.result to {pos['result']}, but it must be 1, 0 or -1"
        raise flaw(positions.rules, cause, positions.moves_in(lane))


def _check_names(rules: Rules, moves: list[int], legal: Array) -> None:
    """Require the name of each legal move to parse back to that move."""
    for cell in np.flatnonzero(legal).tolist():
        name = rules.move_name(cell)
        try:
            parsed = rules.parse_move(name, moves)
        except UsageError:
            parsed = None
        if parsed != cell:
            hint = ""
            if cell == rules.cells and not rules.has_pass:
                hint = ": declare has_pass, or else have is_legal refuse that move"
            raise flaw(rules, f"the name {name!r} does not parse back to cell {cell}{hint}", moves)


def _facts(table: Positions, lanes: Array, image: Array) -> Array:
    """Return a row for each game with all that shows of it, its cells in the order of `image`."""
    view = table.view(lanes)
    outcome = [table.records[name][lanes] for name in ("side", "end", "result", "margin")]
    columns = [view.board[:, image[:-1]], view.legal[:, image], *outcome]
    if table.rules.state_planes:
        columns.append(states_in(table, lanes)[:, image[:-1]])
    return np.nan_to_num(np.column_stack(columns))  # type: ignore[no-any-return]


def _check_images(tables: list[Positions], lanes: Array, trail: Trail) -> Array:
    """Require each game's image under a symmetry to show the same. Return the games' `_facts`."""
    rules = trail.rules
    trail.step(Method.MARK_LEGAL)
    images = zip(tables, symmetries(rules), strict=True)
    plain, *others = (_facts(table, lanes, image) for table, image in images)
    for symmetry, turned in zip(rules.symmetries[1:], others, strict=True):
        differing = lanes[(turned != plain).any(axis=1)]
        if len(differing):
            cause = f"the symmetry {Symmetry(symmetry).name} is false: this game's image differs"
            raise flaw(rules, cause, tables[0].moves_in(differing[0]))
    return plain


def _check_stones(positions: Positions, lanes: Array) -> None:
    """Require each cell of the board to hold one side's stone, or nothing."""
    boards = positions.records["board"][lanes, : positions.rules.cells]
    if len(wrong := lanes[~np.isin(boards, (-1, 0, 1)).all(axis=1)]):
        cause = "pos.board may hold only 1, 0 and -1: keep anything else in a field of your own"
        raise flaw(positions.rules, cause, positions.moves_in(wrong[0]))


def _hidden_state(positions: Positions, lanes: Array, before: Array, after: Array) -> str:
    """Return a warning if the same ply led two games that looked alike to different positions.

    `before` and `after` are the `_facts` around the last ply. This is no fault, since a rule
    against repeats needs the whole past, which no plane can hold.
    """
    records = positions.records
    last = records["moves"][lanes, records["ply"][lanes] - 1]
    steps = np.column_stack([before, last])
    _, firsts, groups = np.unique(steps, axis=0, return_index=True, return_inverse=True)
    twins = firsts[groups.ravel()]  # for each game, the first that took the same step
    (parted,) = (after != after[twins]).any(axis=1).nonzero()
    if not len(parted):
        return ""
    rules = positions.rules
    pair = lanes[[twins[parted[0]], parted[0]]]
    one, other = (rules.write_line(positions.moves_in(lane)) for lane in pair)
    return (
        f"{rules} has state that is on none of its state_planes. Networks and prompts will not see "
        "it, and positions that differ only in it will count as repeats. These two games look the "
        f"same before their last ply, but not after it: {one}; and {other}"
    )
