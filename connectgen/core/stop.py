"""Ctrl-C cannot reach jitted code, so long searches poll a flag that another thread can set."""

import numpy as np


class Stopped(Exception):
    """The work was abandoned because its `Stop` was set."""


class Stop:
    """A request to abandon work. Jitted code is handed `flag`, and polls `flag[0]`."""

    def __init__(self) -> None:
        """Start with no request."""
        self.flag = np.zeros(1, np.uint8)

    def set(self) -> None:
        """Ask the work to stop."""
        self.flag[0] = 1

    def check(self) -> None:
        """Raise `Stopped` if the work has been asked to stop."""
        if self.flag[0]:
            raise Stopped
