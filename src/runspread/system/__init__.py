"""The package's surroundings: its version, its folders, its plug-ins and the terminal."""
