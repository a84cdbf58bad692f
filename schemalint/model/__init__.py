"""Plain data that every stage shares: the schema, the task, findings and the report."""
