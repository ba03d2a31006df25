"""A position as a picture. One routine serves every game, by the `Look` that the game declares.

Lengths are in cells. No meaning rests on hue alone: the sides differ in shape or in lightness.
"""

import io
import math
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from PIL import Image

from connectgen.core.batch import Array
from connectgen.games.playing.playthrough import Playthrough

INK = "#1b1b1b"
FAINT = "#6b6b6b"
PAPER = "#ffffff"
HIGHLIGHT = "#ffe9a8"
MARKS = {1: "#0060a8", -1: "#c85200"}  # blue and vermilion, which the colour-blind tell apart
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
HEXAGON = np.array([(math.sin(a), -math.cos(a)) for a in np.arange(6) * math.pi / 3]) / math.sqrt(3)
MARGIN = 1.3


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def draw(
    game: Playthrough, caption: str, scores: Mapping[int, str] = {}, best: int | None = None
) -> Picture:
    """With the last move dotted, the winning line ringed, and any scores on their cells."""
    canvas = _Canvas(game)
    canvas.draw_board()
    canvas.draw_names(skipped=scores)
    canvas.draw_stones()
    for cell in scores.keys() - {game.rules.cells}:
        ink, ground = (PAPER, INK) if cell == best else (INK, PAPER)
        box = {
            "boxstyle": "round,pad=0.18",
            "facecolor": ground,
            "edgecolor": "none",
            "alpha": 0.92,
        }
        size = min(0.34, 1.25 / max(map(len, scores.values())))
        canvas.write(canvas.centres[cell], scores[cell], size, color=ink, bbox=box)
    canvas.draw_caption(caption)
    return canvas.figure


def save(figure: Figure, file: BinaryIO, kind: str) -> None:
    figure.savefig(file, format=kind, dpi=160, metadata={"Date": None} if kind == "svg" else None)


def save_frames(figures: Iterable[Figure], count: int, file: BinaryIO, seconds: float) -> None:
    """As a GIF that repeats, and rests on its last frame."""

    def frame(figure: Figure) -> Image.Image:
        figure.set_dpi(80)
        pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
        return Image.frombytes("RGBA", size, pixels).convert("RGB")

    frames = map(frame, figures)
    pace = max(round(1000 * seconds), 20)
    durations = [pace] * (count - 1) + [max(pace, 2500)]
    next(frames).save(file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)


class _Canvas:
    def __init__(self, game: Playthrough) -> None:
        self.game = game
        self.rules = game.rules
        self.look = game.rules.look
        self.centres = self._at(*np.divmod(np.arange(self.rules.cells), self.rules.columns)[::-1])
        self.low, self.high = self.centres.min(axis=0), self.centres.max(axis=0)
        across, down = self.high - self.low + 2 * MARGIN + (self.rules.slanted, 0)
        self.inches = min(0.62, 7 / max(across, down))  # for each cell
        self.foot = 0.3 / self.inches
        size = max(across, 3.4 / self.inches), down + self.foot
        self.figure = Picture(figsize=np.multiply(size, self.inches).tolist(), facecolor=PAPER)
        self.axes = self.figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
        self.middle = (self.low[0] + self.high[0]) / 2
        self.axes.set_xlim(self.middle - size[0] / 2, self.middle + size[0] / 2)
        self.axes.set_ylim(size[1] - MARGIN, -MARGIN)

    def _at(self, a: Any, b: Any) -> Array:
        x, y = (a + b / 2, b * math.sqrt(0.75)) if self.rules.slanted else (a, b)
        return np.stack(np.broadcast_arrays(x, y), axis=-1).astype(float)

    def _points(self, cells: float) -> float:
        return float(72 * self.inches * cells)

    def write(self, at: Any, text: str, size: float, **style: Any) -> None:
        placing: Any = {"ha": "center", "va": "center_baseline", "parse_math": False, "zorder": 9}
        self.axes.text(at[0], at[1], text, fontsize=self._points(size), **placing | style)

    def _lines(self, lines: Any, width: float, colour: str = INK, **style: Any) -> None:
        style = {"zorder": 2, **style, "colors": colour, "capstyle": "round", "joinstyle": "round"}
        self.axes.add_collection(LineCollection(lines, linewidths=self._points(width), **style))

    def _shapes(self, corners: Any, colour: str, width: float = 0) -> None:
        style = {"facecolors": colour, "edgecolors": INK, "linewidths": self._points(width)}
        self.axes.add_collection(PolyCollection(corners, zorder=1, **style))  # type: ignore[arg-type]

    def _discs(
        self, at: Array, size: float, fill: Any, rim: Any = INK, width: float = 0.025, **style: Any
    ) -> None:
        style = {"facecolors": fill, "edgecolors": rim, "zorder": 3} | style
        placing: Any = {"units": "xy", "offsets": at, "offset_transform": self.axes.transData}
        if len(at):
            discs = EllipseCollection(
                size, size, 0, linewidths=self._points(width), **placing, **style
            )
            self.axes.add_collection(discs, autolim=False)

    def draw_board(self) -> None:
        rules = self.rules
        look = self.look
        centres = self.centres
        if rules.slanted:
            self._draw_goal_edges()
            self._shapes(centres[:, None] + HEXAGON, look.ground, 0.02)
            return
        (left, top) = self.low
        (right, bottom) = self.high
        self._shapes(
            [(self.low + self.high) / 2 + SQUARE * (self.high - self.low + 1)], look.ground
        )
        if not look.discs:  # behind the winning line or, among boxes, the cells that may be played
            legal = np.flatnonzero(self.game.legal[:-1] & bool(rules.box_side))
            self._shapes(centres[[*self.game.winning_cells, *legal], None] + SQUARE, HIGHLIGHT)
        if look.holes:
            self._discs(centres, 0.84, PAPER, FAINT, 0.012)
            return
        out = 0 if look.on_lines else 0.5
        for step, width in ((1, 0.02), (rules.box_side or max(right, bottom) + 2 * out, 0.05)):
            xs, ys = (
                np.arange(-out, last + out + 0.1, min(step, last + 2 * out)) for last in self.high
            )
            upright = [[(x, top - out), (x, bottom + out)] for x in xs]
            self._lines(upright + [[(left - out, y), (right + out, y)] for y in ys], width)
        self._discs(centres[list(look.dots)], 0.18, INK, width=0)

    def _draw_goal_edges(self) -> None:
        """A band in each side's colour, along the two edges that it must join."""
        last_a = self.rules.columns - 1
        last_b = self.rules.rows - 1
        a, b = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]).T
        outer = self._at(a * (last_a + 1.7) - 0.85, b * (last_b + 1.7) - 0.85)
        inner = self._at(a * last_a, b * last_b)
        for edge in range(4):
            ends = [edge, (edge + 1) % 4]
            colour = (self.look.discs or [*MARKS.values()])[edge % 2]
            self._shapes([[*outer[ends], *inner[ends[::-1]]]], colour, 0.02)

    def draw_names(self, skipped: Mapping[int, str]) -> None:
        """Along the axes or, in a game that has none, in the empty cells."""
        size = min(0.42, 0.16 / self.inches)
        out = 1.22 if self.rules.slanted else 0.85
        if not (axes := self.rules.axes()):
            for cell in {*np.flatnonzero(self.game.board == 0).tolist()} - skipped.keys():
                self.write(self.centres[cell], self.rules.cell_name(cell), 0.26, color=FAINT)
            return
        for a, name in enumerate(axes[0]):
            self.write(self._at(a + 0.25 * self.rules.slanted, -out), name, size, color=INK)
        for b, name in enumerate(axes[1]):
            self.write(self._at(-out, b), name, size, color=INK)

    def _pieces(self, at: Array, stone: int, size: float, **style: Any) -> None:
        if self.look.discs:
            self._discs(at, size, self.look.discs[stone < 0], **style)
        elif stone < 0:
            self._discs(at, 0.68 * size, "none", MARKS[stone], 0.12 * size, **style)
        else:
            strokes = 0.62 * size * SQUARE[[[0, 2], [1, 3]]]
            crosses = (at[:, None, None] + strokes).reshape(-1, 2, 2)
            self._lines(crosses, 0.12 * size, MARKS[stone], **style)

    def draw_stones(self) -> None:
        board = self.game.board
        centres = self.centres
        size = 0.94 if self.look.on_lines else 0.8 if self.rules.slanted else 0.84
        for stone in (1, -1):
            self._pieces(centres[board == stone], stone, size)
        for cell, stone in self.rules.won_boxes(self.game).items():
            self._pieces(centres[[cell]], stone, 3.3, alpha=0.35, zorder=4)
        last = [cell for cell in self.game.moves[-1:] if cell < self.rules.cells]
        if not self.look.discs:
            frames = centres[last, None] + 0.86 * SQUARE[[0, 1, 2, 3, 0]]
            self._lines(frames, 0.04)
            return
        won = list(self.game.winning_cells)
        self._discs(centres[won], 0.54, "none", np.where(board[won] > 0, PAPER, INK), 0.07)
        self._discs(centres[last], 0.22, np.where(board[last] > 0, PAPER, INK), width=0)

    def draw_caption(self, caption: str) -> None:
        """After a key to the sides, where they are discs."""
        y = self.high[1] + MARGIN + self.foot / 3
        unit = 0.15 / self.inches
        x = self.middle - unit * (0.27 * len(caption) + 3.4 * bool(self.look.discs))
        for stone, side in ((1, "X"), (-1, "O")) if self.look.discs else ():
            self._pieces(np.array([(x + unit / 2, y)]), stone, unit)
            self.write((x + 1.7 * unit, y), side, unit, color=INK)
            x += 3 * unit if stone > 0 else 3.8 * unit
        self.write((x, y), caption, unit, color=INK, ha="left")
