"""Training data and the two built-in learners."""
