"""The command line. It parses and prints, and decides nothing."""

import gc
import os
import signal


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))  # until there is work to put away
    # Both only slow the imports down: the collector finds nothing, and BLAS's threads spin.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own holds 60 MB more
    from connectgen.cli.app import run

    run()
