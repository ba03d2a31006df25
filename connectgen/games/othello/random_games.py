"""Random games, eight in one vector. They are the games that `random_move` gives one by one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from connectgen.games.interface import Position
from connectgen.games.othello.rules import after, finish, moves_of, random_choice
from connectgen.games.outcomes import RandomGames, keep_draft
from connectgen.games.spec import PASS_HASH
from connectgen.jit.decorators import inlined
from connectgen.jit.machine import index
from connectgen.jit.wide import WIDTH, load_wide, store_wide

if TYPE_CHECKING:
    from connectgen.games.othello.engine import Othello


@inlined
def play_random_games(game: Othello, pos: Position, games: RandomGames) -> int:
    own_at, other_at, bits = games.words[0], games.words[1], games.words[2]
    played = 0
    for first in range(0, len(games.outcomes.plies), WIDTH):
        for lane in range(WIDTH):
            own_at[lane], other_at[lane] = game.start.own, game.start.other
        own, other = load_wide(own_at), load_wide(other_at)

        # A finished game goes on passing, until all eight have passed twice in a row.
        ply = all_passed = 0
        while all_passed < 2:
            store_wide(bits, moves_of(game, own, other))
            any_moved = 0
            for lane in range(WIDTH):
                choices = bits[lane]
                move = random_choice(game, choices, games.streams[index(first + lane)])
                games.drafts[lane, index(ply)] = games.hash_of[index(move)]
                bits[lane] = choices & 1 << (move & 63)
                any_moved |= choices
            own, other = after(game, own, other, load_wide(bits))
            ply, all_passed = ply + 1, 0 if any_moved else all_passed + 1

        store_wide(own_at, other if ply & 1 else own)
        store_wide(other_at, own if ply & 1 else other)
        for lane in range(min(WIDTH, len(games.outcomes.plies) - first)):
            pos.ply = ply
            while games.drafts[lane, index(pos.ply - 1)] == PASS_HASH:
                pos.ply -= 1
            finish(game, pos, own_at[lane], other_at[lane])
            played = keep_draft(games, pos, first, lane, played)
    return played
