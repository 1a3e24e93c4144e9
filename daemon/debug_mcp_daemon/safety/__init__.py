"""Guards against accidents: which files may be touched, and which text may be shown."""
