"""Ctrl-C cannot reach jitted code, so long searches poll a flag that another thread can set."""

import numpy as np


class Stopped(Exception):
    """The work was abandoned because its `Stop` was set."""


class Stop:
    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        self.flag[0] = 1

    def check(self) -> None:
        if self.flag[0]:
            raise Stopped
