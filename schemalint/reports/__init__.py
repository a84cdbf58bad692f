"""Formats. Each turns a result into text and decides nothing."""
