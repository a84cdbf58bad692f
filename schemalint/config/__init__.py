"""The config file: finding it, reading it, and resolving its names against a schema."""
