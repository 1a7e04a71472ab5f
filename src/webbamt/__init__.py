"""Learn a Bayesian network from a table, question it, and draw synthetic rows from it."""
