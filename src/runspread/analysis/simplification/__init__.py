"""What a system does to the text, measured."""
