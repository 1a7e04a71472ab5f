"""Judging networks: `report.quality_report`, `comparison.compare`, and their `results`."""
