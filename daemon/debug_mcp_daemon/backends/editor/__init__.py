"""An editor window runs the debuggers, and the person watches."""
