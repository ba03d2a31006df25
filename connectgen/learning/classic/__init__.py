"""The two learners that connectgen inherits from lpapailiou/tictactoe.

`qlearning.py` fills Q-tables, and `imitation.py` fits a perceptron to recorded moves. They share
nothing, and `players/classic.py` plays what they write.
"""
