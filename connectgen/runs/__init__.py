"""Self-play at scale: a run's openings, its chunks and their pool, and compiling beforehand."""
