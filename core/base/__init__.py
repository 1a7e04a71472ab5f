"""Errors, arrays, threads, random streams, progress and the learning options."""
