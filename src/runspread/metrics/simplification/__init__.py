"""Metrics for rewriting a text into a simpler one."""
