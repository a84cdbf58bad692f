"""The checks. Each has a `NAME` and a `check(case)` that yields what it finds."""
