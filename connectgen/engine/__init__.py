"""Everything that plays: the games, the players, and the loops that bring them together."""
