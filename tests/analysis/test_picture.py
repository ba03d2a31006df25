"""Pictures: `show -o`, `analyze -o` and `connectgen.draw`."""

import io
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import CLIPBOARD, EVERY_VARIANT, cells_in, cli, names, play, refusal, thorough
from PIL import Image

import connectgen
from connectgen.analysis.picture import _Canvas
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules


@pytest.mark.slow
@pytest.mark.parametrize("rules", EVERY_VARIANT)
def test_in_grey_each_cell_shows_what_is_on_it(rules):
    (cells,) = cells_in(rules, play(rules, 1, 1))
    game = Playthrough(rules, cells[: min(len(cells) - 1, 12)])
    line = " ".join(map(rules.move_name, game.moves))
    figure = connectgen.draw(line, game=rules.game, **Stated.of(rules).options)
    grey = np.array(Image.open(io.BytesIO(figure._repr_png_())).convert("L"))[::-1]

    def shade(offset):
        x, y = figure.axes[0].transData.transform(_Canvas(game).centres + offset).astype(int).T
        return grey[y, x].astype(int)

    x, o, empty = (game.board == stone for stone in (1, -1, 0))
    if rules.look.discs:
        shades = shade((0.27, 0))
        assert (
            shades[x].max() + 100 < shades[o].min()
            and shades[x].max() < shade((0.27, 0.1))[empty].min()
        )
    else:  # a cross covers its centre, and a nought does not
        assert shade((0, 0))[x].max() + 80 < shade((0, 0))[o].min()
        assert shade((0.28, 0))[o].max() + 80 < shade((0.28, 0))[empty].min()


def picture_of(line, **options):
    return connectgen.draw(line, **options)._repr_png_()


def words_in(line, **options):
    return " ".join(text.get_text() for text in connectgen.draw(line, **options).axes[0].texts)


@pytest.mark.slow
def test_both_stones_of_the_last_turn_are_marked():
    options = {"game": "connect", "board": "7x6", "stones": 2}
    assert picture_of("0,0 1,1 2,2", **options) == picture_of("0,0 2,2 1,1", **options)
    assert picture_of("0,0 1,1 2,2 3,3 4,4", **options) != picture_of(
        "3,3 1,1 2,2 0,0 4,4", **options
    )


@pytest.mark.slow
def test_a_moved_piece_shows_where_it_came_from():
    options = {"game": "breakthrough", "board": 6}
    assert picture_of("a2b3 f5f4 b2a3", **options) != picture_of("b2b3 f5f4 a2a3", **options)


@pytest.mark.slow
def test_a_picture_names_a_variant_and_what_its_board_does_not_show():
    words = words_in("0,0 1,0 5,5 2,0 3,0", game="connect", board=6, connect=4, captures=2)
    assert "captures to 2" in words
    assert "1 by X and 0 by O" in words


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "options", "deed"),
    [
        ("connect", {}, "made a line"),
        ("othello", {"board": 4}, "would have won"),
        thorough("hex", {"board": 5}, "would have won"),
        thorough("nineboard", {}, "made a line"),
        thorough("ultimate", {}, "made a line"),
    ],
)
def test_a_misere_picture_says_why_the_loser_lost(game, options, deed):
    rules = make_rules(game, misere=True, **options)
    batch = play(rules, 20, 1)
    for result, winner, loser in ((1, "X", "O"), (-1, "O", "X")):
        cells = cells_in(rules, batch)[batch.result.tolist().index(result)]
        line = " ".join(map(rules.move_name, cells))
        words = words_in(line, game=game, misere=True, **options)
        assert f"{winner} wins" in words
        assert f"{loser} {deed}, and so loses" in words


def test_show_and_analyze_write_each_kind():
    for name in ("g.PNG", "g.svg", "g.gif"):
        assert not cli(f"show '{CLIPBOARD}' -o {name}").out
    cli("analyze tictactoe -p perfect --notation --moves 159 -o a.svg")
    assert Image.open("g.PNG").format == "PNG" and Image.open("g.gif").n_frames == 7
    assert ElementTree.parse("g.svg").getroot().tag.endswith("svg")
    assert Path("a.svg").read_text().count("<!-- -1 -->") == 2  # the two corners that lose
    assert "exists" in refusal(f"show '{CLIPBOARD}' -o g.svg")


def test_a_picture_that_cannot_be_made_is_refused_before_any_work():
    assert "NAME.gif" in refusal("show missing.csv -o g.jpg")
    assert "NAME.png" in refusal("analyze -p perfect -o g.gif")
    without = {"env": {"PYTHONPATH": "."}}
    Path("matplotlib.py").write_text("raise ImportError")
    assert "pip install matplotlib" in refusal("show missing.csv -o g.png", **without)
    assert "occupied" in refusal("analyze tictactoe --notation --moves 11 -o g.png")
    assert not [name for name in names() if "g." in name]
