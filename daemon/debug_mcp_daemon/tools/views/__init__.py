"""The parts that results share, and how each one reads."""
