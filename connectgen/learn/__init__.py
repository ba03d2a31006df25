"""Learning players from games. The engine plays the models; this layer only fits them."""
