"""Pages in Chromium, Chrome and Edge, through js-debug."""
