"""What every layer uses: errors, checks, files, cache keys, workers and compilation."""
