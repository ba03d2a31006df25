"""Matches. A score is the wins plus half the draws, with colours swapped."""

import time
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import pyspiel

from benchmarks.measure import Row, gnu_go
from benchmarks.rivals import GNU_GO
from benchmarks.search import openspiel_bot
from connectgen.core.stop import Stop
from connectgen.datasets.writing.outputs import Destination
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.jobs.match import new_standings, play_match
from connectgen.parallel.limits import usable_cpus
from connectgen.players.interface import MOVE
from connectgen.players.judge import Judge
from connectgen.players.spec import parse_player
from connectgen.selfplay.settings import make_settings, parse_players
from connectgen.selfplay.standings import Standings


def _match(game: str, first: object, second: object, games: int, opening: int = 0) -> Standings:
    common = make_settings(make_rules(game), opening=opening, seed=1)
    standings = new_standings(parse_players([str(first), str(second)], common.rules), common)
    play_match(standings, games, Destination(), usable_cpus())
    return standings


def skills() -> Iterator[Row]:
    extremes = {"connect": (99,), "othello": (90, 97), "hex": (95, 99), "ultimate": (95, 99)}
    for game in ("connect", "connect4", "nineboard", "go", "othello", "hex", "ultimate"):
        games = 2000 if game == "hex" else 20_000
        for skill in range(2, 6):
            standings = _match(game, skill, skill - 1, games, opening=2)
            floor = 55 if game in ("othello", "hex", "ultimate") else 52
            yield _row(f"`{game}`, skill {skill} against {skill - 1}", standings, floor, 60)
        standings = _match(game, 5, 1, games, opening=2)
        yield _row(f"`{game}`, skill 5 against 1", standings, *extremes.get(game, (95,)))


def _row(work: str, standings: Standings, floor: float, goal: float | None = None) -> Row:
    pair = standings.pairs[0]
    record = f"{pair.wins:,} won, {pair.draws:,} drawn, {pair.losses:,} lost"
    return Row(work, [100 * pair.points / pair.games], "%", floor, goal, ours=record)


def against_openspiel() -> Iterator[Row]:
    """The peer may think for as long as we have on average so far."""
    peers = {"connect4": "connect_four", "connect": "gomoku(size=9)", "othello": "othello"}
    peers |= {"hex": "hex", "ultimate": "ultimate_tic_tac_toe"}
    for name, peer in peers.items():
        rules, their_game = make_rules(name), pyspiel.load_game(peer)
        points, games, seconds = 0.0, 200 if name.startswith("connect") else 40, ([], [])
        with closing(Judge(parse_player("mcts:sims=20000"), rules, Stop())) as judge:
            judge.positions(Playthrough(rules).positions, MOVE)
            for number in range(games):
                game, state = Playthrough(rules), their_game.new_initial_state()
                streams = rng.streams_for(1, rng.PLAYING, np.array([number]))
                while not game.end:
                    theirs, began = game.side ^ number & 1, time.perf_counter()
                    if theirs:
                        cell = _their_move(name, game, state, number, np.mean(seconds[0]))
                    else:
                        cell = int(judge.player.choose(game.positions, LANE, streams)[0])
                    seconds[theirs].append(time.perf_counter() - began)
                    for action in _actions(name, state, cell):
                        state.apply_action(action)
                    game.play(cell)
                points += (1 + state.returns()[number & 1]) / 2
        times = [f"{1000 * np.mean(each):.1f} ms a move" for each in seconds]
        work = f"`mcts` against OpenSpiel's MCTSBot, `{name}`, {games} games"
        goal = 90 if name.startswith("connect") else 95
        yield Row(work, [100 * points / games], "%", 70, goal, ours=times[0], peer=times[1])


def _actions(name: str, state: pyspiel.State, cell: int) -> list[int]:
    """OpenSpiel's for one of our moves. In Ultimate, a free choice of board is one more."""
    if name != "ultimate":
        return [cell % 7 if name == "connect4" else cell]
    board, slot = (int(digit) - 1 for digit in make_rules(name).cell_name(cell))
    return [board, slot] if "Choose" in state.action_to_string(state.legal_actions()[0]) else [slot]


def _their_move(
    name: str, game: Playthrough, state: pyspiel.State, seed: int, seconds: float
) -> int:
    spelled = {
        (*_actions(name, state, cell),): cell for cell in np.flatnonzero(game.legal).tolist()
    }
    steps, ahead, actions = len(next(iter(spelled))), state.clone(), []
    for _ in range(steps):
        actions.append(openspiel_bot(state.get_game(), 10**9, seed, seconds / steps).step(ahead))
        ahead.apply_action(actions[-1])
    return spelled[tuple(actions)]


def against_gnu_go() -> Iterator[Row]:
    program = gnu_go()
    if not program:
        yield Row("needs gnugo", [], "")
        return
    peer = f"gtp:cmd={program} {GNU_GO}"
    trial = _match("go", "mcts:sims=5000", peer, 4)
    sims = round(5000 * 290 / trial.ms_per_move[0], -2)
    standings = _match("go", f"mcts:sims={sims}", peer, 100)
    row = _row(f"`mcts:sims={sims:.0f}` against GNU Go level 10, 9x9", standings, 30, 80)
    row.ours += f"; {standings.ms_per_move[0]:.0f} ms a move"
    row.peer = f"{standings.ms_per_move[1]:.0f} ms a move"
    yield row
