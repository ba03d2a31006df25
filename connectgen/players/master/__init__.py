"""`master`: one search for all its games, which learn their evaluations by `train patterns`."""
