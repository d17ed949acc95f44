"""Scores and a design go in, and typed results come out. Nothing here draws or prints."""
