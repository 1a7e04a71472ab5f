"""Scores, searches, and the confidence in arcs."""
