"""One module for each command. Each calls the Python API, and renders what it returns."""
