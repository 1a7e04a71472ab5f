"""Categorical distributions and Gaussian mixtures, which node models predict."""
