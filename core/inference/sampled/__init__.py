"""Inference by weighted particles: enumeration, quadrature and sequential Monte Carlo (SMC)."""
