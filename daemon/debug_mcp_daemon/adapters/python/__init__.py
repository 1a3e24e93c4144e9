"""Python, through debugpy."""
