"""Choosing and fitting the model of each node."""
