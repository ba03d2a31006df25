"""`gtp`: an engine of Go, Othello or Hex that speaks the Go Text Protocol, version 2."""

import math
import re
from collections import Counter
from contextlib import suppress

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.playthrough import LANE, Playthrough
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.rng import PLAYING, streams_for
from connectgen.players.outside.player import Answer, OutsidePlayer
from connectgen.players.outside.process import EngineProcess
from connectgen.players.skill import Skill
from connectgen.players.spec import PlayerSpec, parse_player

COLOURS = ("black", "white")
CLEANUP = "kgs-genmove_cleanup"
STATUS = "final_status_list"

MAX_ANSWER = 1 << 20
EXPERT = parse_player(5)
# a stone is taken for dead if it is lost in so many of them
PLAYOUTS = 32
DEAD_SHARE = 0.9
_RESPONSE = re.compile(r"[=?](?![=?])")


def exchange(process: EngineProcess, command: str, may_refuse: bool = False) -> str | None:
    """The answer's lines, or None for a refusal. Banners and progress before it are skipped."""
    process.send(command)
    answer = list[str]()
    size = 0
    for line in process.replies(command):
        if answer and not line:
            break
        if answer or _RESPONSE.match(line):
            answer.append(line)
            if (size := size + len(line)) > MAX_ANSWER:
                raise process.failure(f"answered {command!r} with over {MAX_ANSWER >> 20} MB")
    if answer[0][0] == "?" and not may_refuse:
        raise process.failure(f"answered {command!r} with {answer[0][:80]!r}")
    return "\n".join(answer)[1:].strip() if answer[0][0] == "=" else None


class Gtp(OutsidePlayer):
    searches = True
    farewell = "quit"

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        if not rules.gtp_setup():
            raise UsageError(
                f"a gtp engine plays go on square boards, othello or hex, not {rules}: "
                "program:cmd= serves any game"
            )
        super().__init__(spec, rules, stop)
        self.commands: dict[str, bool] = {}
        self.signs: list[int] = []  # by side, what turns KataGo's values into the mover's
        self.analyses_in: EngineProcess | None = None  # the process that has been set up for it

    def has_opinion(self) -> bool:
        """`_points_of_view` needs a game in which a bonus can make a side's case hopeless."""
        return bool(self.rules.varying) and self._knows(SEARCH)

    def is_answer(self, line: str) -> bool:
        return bool(_RESPONSE.match(line))

    def ask(self, moves: list[int], legal: Array, opinion: bool) -> Answer:
        if self.rules.forced_pass and legal[-1]:
            return Answer("pass")  # some engines pass by themselves, and refuse to be asked
        if opinion and self.has_opinion():
            answer = self._analysed(moves)
        else:
            answer = Answer(self._generate("genmove", moves).partition("\n")[0])
        if self.rules.has_dead_stones and answer.move.lower() == "pass":
            answer = answer._replace(move=self._instead_of_passing(moves))
        name = "swap" if answer.move.lower() == "swap-pieces" else answer.move
        self._note(moves, name)
        return answer._replace(move=name)

    def _say(self, command: str, may_refuse: bool = False) -> str:
        return exchange(self.process, command, may_refuse) or ""

    def _knows(self, command: str) -> bool:
        if command not in self.commands:
            self.commands[command] = self._say(f"known_command {command}", True).lower() == "true"
        return self.commands[command]

    def _generate(self, verb: str, moves: list[int], more: str = "") -> str:
        self._set_board(moves)
        self.known = None
        return self._say(f"{verb} {COLOURS[len(moves) & 1]}{more}")

    def _set_board(self, moves: list[int]) -> None:
        plays = self._plays(moves)
        told = None if self.known is None else self._plays(self.known)
        if told is None or told != plays[: len(told)]:
            told = []
            for command in self.rules.gtp_setup():
                self._say(command)
        for play in plays[len(told) :]:
            # An engine that makes forced passes by itself may refuse to be told of one.
            self._say(play, play.endswith("pass") and self.rules.forced_pass)
        self.known = moves

    def _plays(self, moves: list[int]) -> list[str]:
        return [f"play {COLOURS[side]} {name}" for side, name in self.rules.gtp_moves(moves)]

    def _note(self, moves: list[int], name: str) -> None:
        """After its own swap, nobody knows where an engine has put the stone."""
        try:
            self.known = None if name == "swap" else [*moves, self.rules.parse_move(name)]
        except UsageError:
            self.known = None

    def _analysed(self, moves: list[int]) -> Answer:
        if self.analyses_in is not self.process:
            self._say(NO_HANDICAP, may_refuse=True)
            self.analyses_in, self.signs = self.process, self._points_of_view()
        side = len(moves) & 1
        found = read_search(self.rules, self._generate(SEARCH, moves, AT_END))
        if found.policy:
            return found._replace(value=found.value * self.signs[side])
        # A search of one visit reports nothing, and its opinion is the network's own.
        self.known = moves if found.move != "resign" and self._say("undo") == "" else None
        self._set_board(moves)
        network = read_network(self.rules, self._say(NETWORK), side)
        if found.move != "resign":
            self._say(f"play {COLOURS[side]} {found.move}")
        return network._replace(move=found.move)

    def _points_of_view(self) -> list[int]:
        """KataGo's configuration says whose win rate it reports, and no command tells which.

        So each side searches once with a komi that it cannot overcome.
        """
        signs = []
        hopeless = min(self.rules.cells, 100) + 0.5
        for side, colour in enumerate(COLOURS):
            self.known = None
            self._set_board([self.rules.cells // 2][:side])
            self._say(f"komi {-hopeless if side else hopeless}")
            found = read_search(self.rules, self._say(f"{SEARCH} {colour}{AT_END}"))
            signs.append(-1 if found.value > 0 else 1)
        self.known = None
        return signs

    def _instead_of_passing(self, moves: list[int]) -> str:
        """Engines pass once the result is clear, but the count takes every stone for alive."""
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
        """By cell: those that the engine lists or, if it cannot, those lost in playouts."""
        if self._knows(STATUS):
            names = self._say(f"{STATUS} dead").upper().split()
            return np.isin(name_table(self.rules)[:-1], names)
        positions = Positions(self.rules, PLAYOUTS)
        lanes = np.arange(PLAYOUTS)
        positions.as_bytes[:], streams = game.positions.as_bytes, streams_for(0, PLAYING, lanes)
        while len(live := np.flatnonzero(positions.records["end"] == 0)):
            positions.play(live, expert.choose(positions, live, streams))
        kept = positions.records["board"][:, : self.rules.cells] == game.board
        return np.asarray(kept.mean(axis=0) <= 1 - DEAD_SHARE)


# KataGo's extensions, which give a value and a policy.
SEARCH = "kata-genmove_analyze"
NETWORK = "kata-raw-nn 0"
# Or it adapts its search to a komi that looks like a handicap, which pulls its values toward level.
NO_HANDICAP = "kata-set-param playoutDoublingAdvantage 0"
AT_END = " 100000"  # the hundredths of a second between reports, so that only the last is made


def read_search(rules: Rules, text: str) -> Answer:
    """The move, the best move's value as the engine is set to report it, and the visits."""
    reports = [line for line in text.splitlines() if line.startswith("info ")]
    played = re.findall(r"^play (\S+)", text, re.MULTILINE)
    move = played[-1] if played else text
    entries = []
    with suppress(UsageError, ValueError, KeyError, IndexError):
        for entry in reports[-1].partition(" rootInfo ")[0].split("info ")[1:]:
            entries.append(
                dict(re.findall(r"(move|visits|winrate|order|isSymmetryOf) (\S+)", entry))
            )
        # It searches one of several symmetric moves, and reports those visits for each.
        twins = Counter(each.get("isSymmetryOf", each["move"]) for each in entries)
        policy = {
            rules.parse_move(each["move"]): int(each["visits"])
            / twins[each.get("isSymmetryOf", each["move"])]
            for each in entries
        }
        best = min(entries, key=lambda each: int(each.get("order", 0)))
        if any(policy.values()):
            return Answer(move, 2 * float(best["winrate"]) - 1, policy)
    return Answer(move)


def read_network(rules: Rules, text: str, side: int) -> Answer:
    """The network's own value and policy. Its win rate is always White's."""
    words = text.split()

    def after(key: str, count: int = 1) -> list[float]:
        first = words.index(key) + 1
        return [float(word) for word in words[first : first + count]]

    with suppress(ValueError, IndexError):
        for_white = after("whiteWin")[0] - after("whiteLoss")[0]
        priors = [*after("policy", rules.cells), *after("policyPass")]
        policy = {cell: prior for cell, prior in enumerate(priors) if not math.isnan(prior)}
        return Answer("", for_white if side else -for_white, policy)
    return Answer("")
