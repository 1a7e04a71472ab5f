"""Judging networks: `report.quality_report`, its `document`, `comparison.compare`, and their `results`."""
