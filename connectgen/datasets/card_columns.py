"""What each column means, for the dataset card, and whether it is exact or someone's opinion."""

from typing import Any

GAME_COLUMNS = {
    "game_id": "the game's number",
    "moves": "hashes, `(column << 8) \\| row` from the top left; 65535 is a pass",
    "plies": "the number of moves",
    "result": "+1 X (who moves first) won, -1 O won, 0 drawn",
    "end": "how the game ended",
    "margin": "X's lead at the count, in games that have one",
    "skill_x": "X's skill, 1 to 5, or 0 for any other player",
    "skill_o": "the same for O",
    "player_x": "who played X",
    "player_o": "who played O",
}
OPTIONAL_COLUMNS = {
    "opening": {"opening": "the leading plies that no player chose; they are no labels"},
    "targets": {
        "value": "by ply, the mover's value from its search, which is an estimate",
        "policy_moves": "by ply, the hashes of the search's policy",
        "policy_weights": "their shares",
    },
}
OWN_OPTION = "this game's own value for that option of the rules"
CELLS = (
    "Cells are numbered row by row from 0 at the top left, and the number after the last cell "
    "stands for a pass."
)

_FACT = "exact"
_PLAYED = "as played: no better than the players"
_LABEL = None
_ROW_COLUMNS: dict[str, tuple[str, str | None]] = {
    "board": ("as the mover sees it: +1 its own stones, -1 the opponent's, 0 empty", _FACT),
    "legal": ("by cell, whether the mover may play there", _FACT),
    "move": ("the cell that the game's own player chose, whatever the label says", _PLAYED),
    "outcome": ("how the game ended for the mover: +1 won, -1 lost, 0 drawn", _PLAYED),
    "game_id": ("the game's number", _FACT),
    "ply": ("the number of moves before this position", _FACT),
    "planes": ("zeros and ones: own stones, the opponent's, legal cells, and more", _FACT),
    "side": ("0 for X, who moves first, and 1 for O", _FACT),
    "margin": ("the mover's lead at the final count", _PLAYED),
    "ownership": ("each cell's owner at the end: +1 the mover, -1 the opponent", _PLAYED),
    "next_board": ("the board after `move`, as the next mover sees it", _FACT),
    "next_legal": ("by cell, whether the next mover may play there", _FACT),
    "reward": ("`outcome` on a game's last move, and otherwise 0", _PLAYED),
    "done": ("whether `move` is the game's last", _FACT),
    "value": ("the position's value for the mover, from -1 to 1", _LABEL),
    "policy": ("by cell, the label's share for each move", _LABEL),
    "scores": ("by cell, the label's score for each move; NaN where it has none", _LABEL),
    "plies_left": ("by cell, the plies to the end with best play; 0 in a draw", _LABEL),
    "tokens": ("the game's moves in order, as cells or as a vocabulary's tokens", _PLAYED),
    "result": (GAME_COLUMNS["result"], _PLAYED),
    "boards": ("the board after each token: +1 X, -1 O", _FACT),
    "player": ("who has just moved", _FACT),
    "win": ("1 if that move won", _FACT),
    "next_move": ("the reply, as a cell from 1", _PLAYED),
    "_played": ("that cell, from 1: +1 X, -1 O, 0 empty", _FACT),
    "_threat": ("1 if that cell would complete a line for the next mover", _FACT),
    "_win": ("1 if it would for the side that has just moved", _FACT),
}


_TOKEN_COLUMNS = {
    "legal": ("after each token, whether each token may come next", _FACT),
    "side": ("who played each token: 0 X, 1 O", _FACT),
    "flips": ("after each token, the other cells that it changed", _FACT),
    "opening": ("the leading tokens that no player chose", _FACT),
}
_TASK_COLUMNS = {
    "prompt": ("the rules, the position and the question", _FACT),
    "completion": ("one of the right answers or, with no label, the move that was played", _LABEL),
    "position": ("the moves that lead here, in the game's notation", _FACT),
    "legal": ("the names of the legal moves", _FACT),
    "best": ("the names of the right answers", _LABEL),
    "chance": ("the share of the legal moves that are right", _FACT),
    "depth": ("the plies that must be seen to be sure of the answer; 0 if all are right", _FACT),
    "solution": ("best play, from `completion` to the end of the game", _FACT),
    "values": ("the label's score for each legal move", _LABEL),
    "plies_left": ("for each legal move, the plies to the end with best play; 0 in a draw", _LABEL),
}
_BY_KIND: dict[Any, Any] = {"tokens": _TOKEN_COLUMNS, "text": _TASK_COLUMNS, "chat": _TASK_COLUMNS}


def describe_row_column(name: str, options: dict[str, Any]) -> tuple[str, str]:
    """Its meaning, and how far to trust it. `options` are the export's."""
    known = _ROW_COLUMNS | _BY_KIND.get(str(options.get("as")), {})
    meaning, trust = known.get(name.lstrip("0123456789"), (OWN_OPTION, _FACT))
    if not (trust or options.get("label")):
        return meaning, _PLAYED
    if trust:
        return meaning, trust
    label, _, keys = str(options.get("label")).partition(":")
    if label in ("python", "program") and name == "value":
        return meaning, "the label's estimate, where it gave one"
    if label == "master" and name in ("value", "scores", "values"):
        return meaning, "proven where it is 1 or -1, and elsewhere the label's estimate"
    is_exact = label == "perfect" and not (name == "policy" and "epsilon" in keys)
    return meaning, _FACT if is_exact else "the label's estimate"
