"""Descriptions, anomalies and quality reports."""
