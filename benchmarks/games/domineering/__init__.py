"""An outside game for the benchmark of `train net`. It declares nothing that helps a learner."""
