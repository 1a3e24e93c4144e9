"""What an editor window adds to a host: its debuggers, gutter, tasks and terminals."""
