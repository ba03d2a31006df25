"""What the commands and the Python functions do, with a module for each command.

A job checks its options, opens the inputs and outputs, spreads the work over the cores, and returns
what it found. It prints nothing. Two modules serve several jobs: pictures.py claims a picture's
file, and printable.py makes users' text fit to show.
"""

from typing import Any

Report = dict[str, Any]  # a result as `--json` prints it
