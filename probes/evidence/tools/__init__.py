"""What several checks share: SQL tallies, statistics and ways to look at the sample."""
