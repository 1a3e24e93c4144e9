"""What every part shares: per-user paths, workspace identity, and how hosts are found."""
