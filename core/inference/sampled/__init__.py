"""Approximate inference: sequential Monte Carlo and quadrature."""
