"""What a debugged program is, whichever debugger is looking. It imports nothing else of ours."""

from .breakpoints import BoundBreakpoint, Breakpoint
from .debuggee import Debuggee, Info, Motion, MotionKind, Query, Values
from .program import (
    Frame,
    Locals,
    Outline,
    Raised,
    Stop,
    Thread,
    Value,
    first_user_frame,
    read_up_to,
    short_name,
)
from .targets import Attach, Configured, ExceptionMode, Launch, OneTest, Target
