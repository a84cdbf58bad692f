"""A stress study in the terminal, as JSON and as CSV."""
