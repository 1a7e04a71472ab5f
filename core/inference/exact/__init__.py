"""Exact inference: junction trees, and linear Gaussians in closed form."""
