"""Columns that say who or which a row is about: names, contact details, personal numbers and keys."""
