"""Save a layout in the form that its source had."""
