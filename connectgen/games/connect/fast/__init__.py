"""Faster ways to the results of the plain rules, which the tests hold them to."""
