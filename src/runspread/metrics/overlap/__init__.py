"""Metrics that count what an output shares with its references."""
