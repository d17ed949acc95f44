"""A reproduction against its original: as records, on the terminal, in a report and for a paper."""
