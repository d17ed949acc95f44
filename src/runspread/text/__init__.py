"""From bytes to lines and records; numbers, header names, languages and public data."""
