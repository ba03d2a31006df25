"""`train net`: a small network that learns any game from its rules, on PyTorch.

Start at `trainer.py`, which loops over rounds. `starts.py` chooses where each round's games begin,
and `replay.py` turns them into rows. `learner.py` takes gradient steps on the latest rows, on the
device that `device.py` chooses.

The network is in `tower.py`, and `graph.py` writes it as the ONNX file that plays the next round.
`final_match.py` then tells how strong the result is.
"""
