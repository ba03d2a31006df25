"""The searches that suit every game: alpha-beta, the solver, Monte-Carlo and Gumbel."""
