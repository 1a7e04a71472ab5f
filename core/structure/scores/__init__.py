"""Decomposable scores of graphs."""
