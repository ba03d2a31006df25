"""What plays any game: many positions at once, replaying, stepping, planes and checks."""
