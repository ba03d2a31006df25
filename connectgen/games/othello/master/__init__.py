"""What `master` knows of Othello: its patterns, and an exact solver for the end of the game."""
