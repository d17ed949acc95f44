"""A folder for each run, with its scores in a file and perhaps its settings in another."""
