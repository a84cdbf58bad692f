"""Encoders that mix columns, so that hiding one means embedding again: ours, or a user's."""
