"""Connect-N: tic-tac-toe, Connect Four, gomoku and everything between."""
