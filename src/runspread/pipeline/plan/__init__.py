"""A study's stage runs, and their keys."""
