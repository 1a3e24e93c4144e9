"""Go, under Delve."""
