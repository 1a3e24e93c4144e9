"""Registers the bridge with agent clients and editors."""
