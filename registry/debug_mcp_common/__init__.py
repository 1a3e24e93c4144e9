"""Plumbing that every part shares: errors, files, JSONC and the host's wire format."""
