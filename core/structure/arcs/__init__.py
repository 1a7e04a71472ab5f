"""The strength of each arc, whether its direction is settled, and its bootstrap confidence."""
