"""From the store to DataFrames: selections, SQL and the named queries. Start with archive.py."""
