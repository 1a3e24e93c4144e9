"""JavaScript and TypeScript, under js-debug."""
