"""The SQL that gives each table of a repair, in any dialect."""
