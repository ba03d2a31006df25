"""The command line. It parses and prints, and leaves the decisions to `connectgen.jobs`.

app.py gathers the functions in commands/ into one typer program. command.py adapts each for typer,
options.py declares the options that they share, and help.py lays out `--help`. exits.py turns
errors and signals into exit statuses, and flags.py spells the options that an error mentions.
For output, terminal.py has the basics, views/ draws, and interactive/ waits for keys and clicks.
"""

import gc
import os
import signal

INTERRUPTED = 130  # the exit status after Ctrl-C


def main() -> None:
    """Run the `connectgen` program. This first sets what must be set before the large imports."""
    # Ctrl-C exits at once, with no traceback, until exits.py takes it over to close a command's
    # files. If our caller has chosen to ignore it, that stays.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    # The garbage collector and BLAS's threads only slow the imports down: the first finds nothing,
    # and the others spin.
    gc.set_threshold(500_000)  # new objects between collections, for the whole run
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own holds 60 MB more
    from connectgen.cli.app import run

    run()
