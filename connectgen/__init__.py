"""Board-game datasets from self-play."""
