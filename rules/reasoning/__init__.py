"""What the rules share: how to read names, tables, lineage and labels."""
