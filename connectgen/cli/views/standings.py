"""What `match` prints."""

from rich.console import Console

from connectgen.analysis.sprt import BOUND, Sprt
from connectgen.analysis.standings import Standings
from connectgen.cli.terminal import figure, short, table
from connectgen.cli.views.statistics import describe_opening


def print_standings(console: Console, standings: Standings) -> None:
    common, rules = standings.common, standings.common.rules
    names, report = [short(name) for name in standings.names], standings.to_json()
    places = range(len(names))
    cross = [["-"] * len(names) for _ in names]
    for pair in standings.played:
        score = pair.score
        cross[pair.first][pair.second] = f"{100 * score:.0f}"
        cross[pair.second][pair.first] = f"{100 - 100 * score:.0f}"
    games = standings.pairs[0].games
    console.print(f"{rules}. {games:,} games a pair, seed {common.seed}.", style="bold")
    console.print(f"Opening: {describe_opening(common)}.\n")

    letters = [chr(ord("a") + place) if len(names) <= 26 else str(place + 1) for place in places]
    columns = zip(letters, names, standings.ratings, standings.ms_per_move, cross, strict=True)
    rows = (
        (letter, name, f"{elo:+.0f}", figure(ms), *row) for letter, name, elo, ms, row in columns
    )
    console.print(table(("", "Player", "Elo", "ms a move", *letters), rows, words=2))
    console.print("\nEach row's score in percent against each column; a draw counts half.\n")

    headings = [
        "Pair",
        "wins",
        "draws",
        "losses",
        "distinct",
        "score",
        "95% interval",
        "mean margin",
    ]
    pairs = [
        [
            f"{letters[pair.first]} v {letters[pair.second]}",
            *(f"{result[key]:,}" for key in ("wins", "draws", "losses", "distinct")),
            f"{result['score']:.1%}",
            "{:.1%} to {:.1%}".format(*result["interval"]),
            "" if pair.mean_margin is None else f"{pair.mean_margin:+.1f}",
        ]
        for pair, result in zip(standings.played, report["pairs"], strict=True)
    ]
    shown = slice(None if rules.has_margin else -1)
    console.print(table(headings[shown], (row[shown] for row in pairs)))

    if report["forfeits"]:
        console.print(f"\nForfeits: {report['forfeits']:,} of these games, each counted as a loss.")
    if sprt := standings.sprt:
        low, high = sprt.elos
        verdicts = {
            "H1": f"H1: a's lead over b is more than {low:g} Elo",
            "H0": f"H0: a's lead over b, if it has one, is less than {high:g} Elo",
            None: "No verdict: the games repeat" if sprt.ran_dry else "No verdict yet: raise -n",
        }
        counts = f"distinct pairs {sprt.counts.tolist()}"
        console.print(f"\nSPRT: {sprt_state(sprt)}, {counts}. {verdicts[sprt.verdict]}.")


def sprt_state(sprt: Sprt) -> str:
    return f"LLR {sprt.llr:+.2f} of \u00b1{BOUND:.2f}"
