"""One file per debugger: how to find it, how to start it, and its quirks."""
