"""Choose for each finding the repair that keeps the most signal, and never one that may leak.

The `planner` asks `clocks` how to date a table's rows, and `cells` where a late column can go.
They judge by `stamps` and `rhythm`, which read the names and the rows.
"""
