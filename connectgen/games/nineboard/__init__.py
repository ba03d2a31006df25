"""Nine-board tic-tac-toe."""
