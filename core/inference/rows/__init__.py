"""The posterior of every row of a table."""
