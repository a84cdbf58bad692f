"""Three ways to rank columns by how much they tell of the label. None reads a query row."""
