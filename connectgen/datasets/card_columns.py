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
# By the name of an optional part of a batch, the columns that it adds.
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

# The columns of training rows. Those of the feature table, such as `5_win`, lack their number.
_ROW_COLUMNS = {
    "board": "as the mover sees it: +1 its own stones, -1 the opponent's, 0 empty",
    "legal": "by cell, whether the mover may play there",
    "move": "the cell that the game's own player chose, whatever the label says",
    "outcome": "how the game ended for the mover: +1 won, -1 lost, 0 drawn",
    "game_id": "the game's number",
    "ply": "the number of plies before this position",
    "planes": "zeros and ones: own stones, the opponent's, legal cells, and more",
    "side": "0 for X, who moves first, and 1 for O",
    "margin": "the mover's lead at the final count",
    "ownership": "each cell's owner at the end: +1 the mover, -1 the opponent",
    "next_board": "the board after `move`, as the next mover sees it",
    "next_legal": "by cell, whether the next mover may play there",
    "reward": "`outcome` on a game's last move, and otherwise 0",
    "done": "whether `move` is the game's last",
    "same_side": "whether the mover moves again, and so is the next mover too",
    "value": "the position's value for the mover, from -1 to 1",
    "policy": "by cell, the label's share for each move",
    "scores": "by cell, the label's score for each move; NaN where it has none",
    "plies_left": "by cell, the plies to the end with best play; 0 in a draw",
    "tokens": "the game's moves in order, as cells or as a vocabulary's tokens",
    "result": GAME_COLUMNS["result"],
    "boards": "the board after each token: +1 X, -1 O",
    "player": "who has just moved",
    "win": "1 if that move won",
    "next_move": "the reply, as a cell from 1",
    "_played": "that cell, from 1: +1 X, -1 O, 0 empty",
    "_threat": "1 if that cell would complete a line for the next mover",
    "_win": "1 if it would for the side that has just moved",
}
# The columns that tokens, and tasks for language models, add or give another meaning.
_TOKEN_COLUMNS = {
    "legal": "after each token, whether each token may come next",
    "side": "who played each token: 0 X, 1 O",
    "flips": "after each token, the other cells that it changed",
    "opening": "the leading tokens that no player chose",
}
_TASK_COLUMNS = {
    "prompt": "the rules, the position and the question",
    "completion": "one of the right answers or, with no label, the move that was played",
    "position": "the moves that lead here, in the game's notation",
    "legal": "the names of the legal moves",
    "best": "the names of the right answers",
    "chance": "the share of the legal moves that are right",
    "depth": "the plies that must be seen to be sure of the answer; 0 if all are right",
    "solution": "best play, from `completion` to the end of the game",
    "values": "the label's score for each legal move",
    "plies_left": "for each legal move, the plies to the end with best play; 0 in a draw",
}
_BY_KIND = {"tokens": _TOKEN_COLUMNS, "text": _TASK_COLUMNS, "chat": _TASK_COLUMNS}

# The columns that tell what the players did, and those that a label fills. All others are exact.
_PLAYED = {"move", "outcome", "margin", "ownership", "reward", "tokens", "result", "next_move"}
_LABELLED = {"value", "policy", "scores", "plies_left", "completion", "best", "values"}


def describe_row_column(name: str, options: dict[str, Any]) -> tuple[str, str]:
    """Return what a column of an export means, and how far to trust it, given its options."""
    meanings = _ROW_COLUMNS | _BY_KIND.get(str(options.get("as")), {})
    return meanings.get(name.lstrip("0123456789"), OWN_OPTION), _trust(name, options.get("label"))


def _trust(name: str, label: object) -> str:
    """Say whether a column is exact, given the player that labelled the rows, if any did."""
    if name not in _PLAYED | _LABELLED:
        return "exact"
    if name in _PLAYED or not label:
        return "as played: no better than the players"
    player, _, keys = str(label).partition(":")
    if player in ("python", "program") and name == "value":
        return "the label's estimate, where it gave one"
    if player == "master" and name in ("value", "scores", "values"):
        return "proven where it is 1 or -1, and elsewhere the label's estimate"
    is_noisy = name == "policy" and "epsilon" in keys
    return "exact" if player == "perfect" and not is_noisy else "the label's estimate"
