from sympy import pretty
from sympy.physics.vector import ReferenceFrame


def test_forces_that_cancel_are_printed():
    frame = ReferenceFrame("N")
    assert pretty(frame.x - frame.x) == "0"
