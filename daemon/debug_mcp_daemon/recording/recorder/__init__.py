"""Code that runs inside the recorded program. It needs only Python 3.8 and the standard library.

Each module of the project is rewritten as it is imported, so that its expressions hand their values
to a hook. A hook returns what it was given, runs none of the program's code and keeps none of its
objects. The operations stay in the program's own frames.
"""
