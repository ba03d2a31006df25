"""Speed, memory and strength beside real peers. Run `python -m benchmarks --help`."""
