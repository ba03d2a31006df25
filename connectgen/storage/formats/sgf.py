"""SGF, written only: an FF[4] collection of Go games, by way of sgfmill."""

from sgfmill import sgf

from connectgen.core.batch import Batch
from connectgen.core.errors import DataError, UsageError
from connectgen.games.replay import replay
from connectgen.games.spec import PASS_HASH, Rules
from connectgen.storage.formats.text import TextWriter

Writer = TextWriter


def check_rules(rules: Rules | None) -> Rules:
    if not rules or not rules.has_sgf or rules.columns != rules.rows:
        actual = rules or "games of unknown rules (give --game go)"
        raise UsageError(f"SGF holds go on square boards, not {actual}")
    return rules


def encode(batch: Batch, rules: Rules | None) -> bytes:
    rules = check_rules(rules)
    outcomes = replay(rules, batch)  # for the margins, which the text formats do not keep
    records = []
    for row in range(len(batch)):
        moves = batch.moves_of(row).tolist()
        if outcomes.plies[row] < len(moves):
            raise DataError(
                f"game {batch.game_id[row]} has an illegal move at ply {outcomes.plies[row]}: "
                "see connectgen verify"
            )
        game = sgf.Sgf_game(size=rules.rows)
        root = game.get_root()
        root.set("GN", str(batch.game_id[row]))
        root.set("KM", rules.fixed_komi)
        root.set("RU", "Chinese")  # the standard name that means area scoring, and no suicide
        root.set("GC", f"{rules}; no stones are removed as dead")
        root.set("PB", batch.players[batch.player_x[row]] or "?")
        root.set("PW", batch.players[batch.player_o[row]] or "?")
        lead = f"{abs(outcomes.margin[row]):g}" if outcomes.end[row] else "R"
        root.set("RE", {1: f"B+{lead}", -1: f"W+{lead}", 0: "0"}[int(batch.result[row])])
        for ply, move in enumerate(moves):
            node, a, b = game.extend_main_sequence(), move >> 8, move & 0xFF
            if move == PASS_HASH:
                node.set_raw("BW"[ply & 1], b"")  # sgfmill would write the older `tt`
            else:
                node.set_move("bw"[ply & 1], (rules.rows - 1 - b, a))
        records.append(game.serialise())
    return b"".join(records)
