"""What the columns of some scores mean. This is the only folder that goes by the name of a header."""
