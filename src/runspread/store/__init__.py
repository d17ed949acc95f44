"""The only code that knows the files of results/: their formats, their versions, and writing them whole."""
