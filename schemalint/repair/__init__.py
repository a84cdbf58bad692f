"""Turn findings into a repaired database.

A filter on time hides rows and never cells, so nearly every repair gives a fact a row of its own,
dated by when the fact became known. `planning` makes a `plan` from the findings, and `shaping`
turns that into a `layout` of tables. `sql` has the query for each, and `writers` save them as a
RelBench folder, as files or as views.
"""
