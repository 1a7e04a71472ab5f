"""From a table and the options to a network."""
