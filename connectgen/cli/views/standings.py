"""What `match` prints. Each player is given a letter, by which the tables refer to it.

A *pair* is two players, and an *opening* is the first plies of a game, which neither chose. The
*SPRT* is the sequential test that can end a match of two players early. It counts pairs of games.
"""

from string import ascii_lowercase

from rich.console import Console
from rich.table import Table

from connectgen.analysis.captions import caveats
from connectgen.analysis.sprt import Sprt
from connectgen.cli.terminal import figure, table
from connectgen.cli.views.statistics import describe_opening
from connectgen.jobs.printable import short
from connectgen.selfplay.standings import Standings


def print_standings(console: Console, standings: Standings) -> None:
    """Print how the match was played, the cross table, each pair's results, and any SPRT."""
    common = standings.common  # the settings that all pairs share
    games = standings.pairs[0].games
    console.print(f"{common.rules}. {games:,} games a pair, seed {common.seed}.", style="bold")
    console.print(f"Opening: {describe_opening(common)}.")
    for caveat in caveats(standings.tally):
        console.print(caveat)

    count = len(standings.names)
    letters = list(ascii_lowercase[:count])
    if len(letters) < count:  # too many for the alphabet, so they get numbers
        letters = [str(place + 1) for place in range(count)]
    console.print("", _cross_table(standings, letters))
    console.print("\nEach row's score in percent against each column; a draw counts half.\n")
    console.print(_pair_table(standings, letters))

    if forfeits := standings.to_json()["forfeits"]:
        console.print(f"\nForfeits: {forfeits:,} of these games, each counted as a loss.")
    if sprt := standings.sprt:
        console.print(f"\nSPRT: {sprt}, distinct pairs {sprt.counts.tolist()}. {_verdict(sprt)}.")


def _cross_table(standings: Standings, letters: list[str]) -> Table:
    """Return a row for each player: its rating, its speed, and its score against each other one."""
    scores = [["-"] * len(letters) for _ in letters]
    for pair in standings.played:
        scores[pair.first][pair.second] = f"{100 * pair.score:.0f}"
        scores[pair.second][pair.first] = f"{100 - 100 * pair.score:.0f}"
    players = zip(
        letters, standings.names, standings.ratings, standings.ms_per_move, scores, strict=True
    )
    rows = (
        (letter, short(name), f"{elo:+.0f}", figure(ms), *row)
        for letter, name, elo, ms, row in players
    )
    # The first two columns are words, and so are set left.
    return table(("", "Player", "Elo", "ms a move", *letters), rows, words=2)


def _pair_table(standings: Standings, letters: list[str]) -> Table:
    """Return a row for each pair that has played, with the results of its first player."""
    counts = "wins", "draws", "losses", "distinct"
    headings = ["Pair", *counts, "score", "95% interval"]
    if standings.common.rules.has_margin:
        headings.append("mean margin")
    rows = []
    for pair, result in zip(standings.played, standings.to_json()["pairs"], strict=True):
        row = [
            f"{letters[pair.first]} v {letters[pair.second]}",
            *(f"{result[key]:,}" for key in counts),
            f"{pair.score:.1%}",
            "{:.1%} to {:.1%}".format(*result["interval"]),
            "" if pair.mean_margin is None else f"{pair.mean_margin:+.1f}",
        ]
        rows.append(row[: len(headings)])  # without the margin, in a game that has none
    return table(headings, rows)


def _verdict(sprt: Sprt) -> str:
    """Say which hypothesis the sequential test accepted, or why it has accepted none."""
    low, high = sprt.elos
    if sprt.verdict == "H1":
        return f"H1: a's lead over b is more than {low:g} Elo"
    if sprt.verdict == "H0":
        return f"H0: a's lead over b, if it has one, is less than {high:g} Elo"
    return "No verdict: the games repeat" if sprt.ran_dry else "No verdict yet: raise -n"
