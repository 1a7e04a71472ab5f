"""Learning from blanks and hidden variables by expectation maximisation."""
