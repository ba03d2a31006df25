"""The players, a module each. `spec` parses their names, and `registry` builds them."""
