"""The breakpoints that are asked for: the workspace's, and each launch's own."""
