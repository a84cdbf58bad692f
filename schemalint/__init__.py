"""Find target leakage in relational databases."""

__version__ = "0.1.0"
