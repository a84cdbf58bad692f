"""A first config: `drafting` decides what it says, `text` words it, and `place` finds it room."""
