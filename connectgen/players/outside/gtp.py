"""The player `gtp`: an engine of Go, Othello or Hex that speaks the Go Text Protocol, version 2.

An engine keeps a board of its own, so it is told only the moves that it does not have yet. Two
things go beyond asking for a move. KataGo can also be asked for a value and a policy. And in Go, an
engine may pass with dead stones on the board, which our count would take for alive.
"""

import re
from contextlib import suppress

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE, Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import PLAYING, streams_for
from connectgen.players.outside.katago import (
    AT_END,
    NETWORK,
    NO_HANDICAP,
    SEARCH,
    read_network,
    read_search,
)
from connectgen.players.outside.player import Answer, OutsidePlayer
from connectgen.players.outside.process import EngineProcess
from connectgen.players.skill import Skill
from connectgen.players.spec import PlayerSpec, parse_player

COLOURS = ("black", "white")
CLEANUP = "kgs-genmove_cleanup"  # like genmove, but it captures dead stones before it passes
STATUS = "final_status_list"

MAX_ANSWER = 1 << 20  # characters
EXPERT = parse_player(5)
PLAYOUTS = 32  # to find dead stones, for an engine that cannot list them
DEAD_SHARE = 0.9  # of the playouts, in which a stone must be lost to be taken for dead
# An answer begins with "=", or "?" for a refusal. A row of either is only part of a banner.
_RESPONSE = re.compile(r"[=?](?![=?])")


def exchange(process: EngineProcess, command: str, may_refuse: bool = False) -> str | None:
    """Send a command, and return the text of its answer, or None for a refusal that is allowed.

    Banners and progress before the answer are skipped. An empty line ends it.
    """
    process.send(command)
    lines: list[str] = []
    size = 0
    for line in process.replies(command):
        if lines and not line:
            break
        if lines or _RESPONSE.match(line):
            lines.append(line)
            size += len(line)
            if size > MAX_ANSWER:
                raise process.failure(f"answered {command!r} with over {MAX_ANSWER >> 20} MB")
    if lines[0].startswith("="):
        return "\n".join(lines)[1:].strip()
    if may_refuse:
        return None
    raise process.failure(f"answered {command!r} with {lines[0][:80]!r}")


class Gtp(OutsidePlayer):
    """An engine that is told moves by `play`, and asked for its own by `genmove`."""

    searches = True
    farewell = "quit"

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        if not (rules.is_plain and rules.gtp_setup()):
            raise UsageError(
                "a gtp engine plays go on square boards, othello or hex, by their plain rules, "
                f"not {rules}: program:cmd= serves any game"
            )
        super().__init__(spec, rules, stop)
        self.commands: dict[str, bool] = {}  # whether it knows each that we have asked about
        self.signs: list[int] = []  # by side, what turns KataGo's values into the mover's
        self.analyses_in: EngineProcess | None = None  # the process that is set up for analysis

    def has_opinion(self) -> bool:
        """Return whether the engine can analyse as KataGo does, in a game that has a komi.

        `_points_of_view` needs the komi, to make a side's case hopeless.
        """
        return bool(self.rules.varying) and self._knows(SEARCH)

    def is_answer(self, line: str) -> bool:
        """Return whether the line begins an answer or a refusal."""
        return bool(_RESPONSE.match(line))

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        """Ask for a move, and for an analysis if an opinion is wanted and the engine has one."""
        if self.rules.forced_pass and legal[-1]:
            return Answer("pass")  # some engines pass by themselves, and refuse to be asked
        if opinion and self.has_opinion():
            answer = self._analysed(moves)
        else:
            answer = Answer(self._generate("genmove", moves).partition("\n")[0])
        if self.rules.has_dead_stones and answer.move.lower() == "pass":
            answer = answer._replace(move=self._instead_of_passing(moves))
        name = "swap" if answer.move.lower() == "swap-pieces" else answer.move

        # The engine has made its move. After a swap, nobody knows where it has put the stone.
        self.known = None
        if name != "swap":
            with suppress(UsageError):  # the caller reports a name that is no move
                self.known = [*moves, self.rules.parse_move(name)]
        return answer._replace(move=name)

    def _say(self, command: str, may_refuse: bool = False) -> str:
        """Send a command, and return its answer, which is empty for a refusal that is allowed."""
        return exchange(self.process, command, may_refuse) or ""

    def _knows(self, command: str) -> bool:
        """Return whether the engine has a command. It is asked only once."""
        if command not in self.commands:
            answer = self._say(f"known_command {command}", may_refuse=True)
            self.commands[command] = answer.lower() == "true"
        return self.commands[command]

    def _generate(self, verb: str, moves: list[int], more: str = "") -> str:
        """Have the engine move after these moves, by a verb like `genmove`. Return its answer."""
        self._set_board(moves)
        self.known = None
        return self._say(f"{verb} {COLOURS[len(moves) & 1]}{more}")

    def _set_board(self, moves: list[int]) -> None:
        """Bring the engine's board to these moves. Clear it first unless they continue its game."""
        plays = self._plays(moves)
        told = None if self.known is None else self._plays(self.known)
        if told is None or told != plays[: len(told)]:
            told = []
            for command in self.rules.gtp_setup():
                self._say(command)
        for play in plays[len(told) :]:
            # An engine that makes forced passes by itself may refuse to be told of one.
            self._say(play, may_refuse=play.endswith("pass") and self.rules.forced_pass)
        self.known = moves

    def _plays(self, moves: list[int]) -> list[str]:
        """Return the `play` commands that make these moves on an empty board."""
        return [f"play {COLOURS[side]} {name}" for side, name in self.rules.gtp_moves(moves)]

    def _analysed(self, moves: list[int]) -> Answer:
        """Have KataGo move, and return its move with its value for the mover and its policy."""
        if self.analyses_in is not self.process:
            self._say(NO_HANDICAP, may_refuse=True)
            self.signs = self._points_of_view()
            self.analyses_in = self.process
        side = len(moves) & 1
        found = read_search(self.rules, self._generate(SEARCH, moves, AT_END))
        if found.policy:
            return found._replace(value=found.value * self.signs[side])
        # A search of one visit reports nothing, and its opinion is the network's own.
        # To ask for that, take the move back, and make it again afterwards.
        has_moved = found.move != "resign"
        self.known = moves if has_moved and self._say("undo") == "" else None
        self._set_board(moves)
        network = read_network(self.rules, self._say(NETWORK), side)
        if has_moved:
            self._say(f"play {COLOURS[side]} {found.move}")
        return network._replace(move=found.move)

    def _points_of_view(self) -> list[int]:
        """Return, for each side, the sign that turns KataGo's values into the mover's.

        Its configuration says whose win rate it reports, and no command tells which. So each side
        searches once with a komi that it cannot overcome.
        """
        signs = []
        hopeless = min(self.rules.cells, 100) + 0.5  # a komi
        for side, colour in enumerate(COLOURS):
            self.known = None
            self._set_board([self.rules.cells // 2] if side else [])
            self._say(f"komi {-hopeless if side else hopeless}")
            found = read_search(self.rules, self._say(f"{SEARCH} {colour}{AT_END}"))
            signs.append(-1 if found.value > 0 else 1)
        self.known = None
        return signs

    def _instead_of_passing(self, moves: list[int]) -> str:
        """Return the move to make where the engine has passed: a pass, unless stones are dead.

        Engines pass once the result is clear, but the count takes every stone for alive.
        """
        if self._knows(CLEANUP):
            self.known = None
            return self._generate(CLEANUP, moves)
        game = Playthrough(self.rules, moves)
        expert = Skill(EXPERT, self.rules, self.stop)
        theirs = game.board == (1 if game.side else -1)
        if not (theirs & self._dead_stones(game, expert)).any():
            return "pass"
        # The expert captures them. The engine is still asked at every turn, and so can defend.
        move = expert.choose(game.positions, LANE, streams_for(0, PLAYING, np.array([len(moves)])))
        if move[0] == self.rules.cells:
            raise self.process.failure(
                f"passed with dead stones on the board, and does not know {CLEANUP}: set it up to "
                "capture them before it passes"
            )
        self._set_board([*moves, int(move[0])])
        return self.rules.move_name(move[0])

    def _dead_stones(self, game: Playthrough, expert: Skill) -> Array:
        """Return a mask of the dead stones, by the engine's list or else by playouts."""
        if self._knows(STATUS):
            names = self._say(f"{STATUS} dead").upper().split()
            return np.isin(name_table(self.rules)[:-1], names)
        positions = Positions(self.rules, PLAYOUTS)
        lanes = np.arange(PLAYOUTS)
        positions.as_bytes[:] = game.positions.as_bytes
        streams = streams_for(0, PLAYING, lanes)
        while len(live := np.flatnonzero(positions.records["end"] == 0)):
            positions.play(live, expert.choose(positions, live, streams))
        kept = positions.records["board"][:, : self.rules.cells] == game.board
        return np.asarray(kept.mean(axis=0) <= 1 - DEAD_SHARE)
