"""Finding whose rows they are, where one person can have several."""
