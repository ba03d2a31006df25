"""`train net`: a small network that learns any game from its rules, on PyTorch."""
