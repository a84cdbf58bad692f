"""Turn findings into a repaired database.

A filter on time hides rows and never cells, so nearly every repair gives a fact a row of its own,
dated by when the fact became known. The `planner` picks a repair for each finding, asking `timing`
when a cell was written. `layout` lists the tables that result, `queries` has the SQL for each, and
`writers` save them as a RelBench folder, as files or as views.
"""
