"""Ruby, under rdbg."""
