"""One rule per module. Its docstring is its manual, and `check` yields its findings."""
