"""The past of a Python run: `recorder` writes it inside the program, and the rest reads it."""
