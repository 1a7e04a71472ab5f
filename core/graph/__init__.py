"""Directed acyclic graphs, their equivalence classes, and constraints on them."""
