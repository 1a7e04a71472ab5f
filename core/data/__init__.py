"""Schemas, tables and their values."""
