"""From a line to its tokens."""
