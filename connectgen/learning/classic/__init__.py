"""The original's two learners: a Q-table, and a perceptron that imitates moves."""
