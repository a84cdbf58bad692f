"""Everything that reads rows. Only `model` imports torch."""
