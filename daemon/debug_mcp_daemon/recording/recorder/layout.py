"""What the recorder writes and the host reads. Both come from one release, so it has no version.

A recording is a folder. `index` lists modules and types. Each numbered segment has a file of
events, of one size each, and a file of the texts and snapshots that those refer to.
"""

import struct

# Site and role, module, tag, frame, payload, extra. A module of 0 is the end.
EVENT = struct.Struct("IHHqqq")
FLOAT_EVENT = struct.Struct("IHHqdq")
# Number and size. The marshalled content follows.
TEXT_HEADER = struct.Struct("qq")
MARSHAL_VERSION = 2
MOST_NUMBERED = 0xFFFF

# An event's role is in the low bits of its site, so that the host can index without the tables.
ROLE_BITS = 4
PLAIN = 0
CHANGE = 1  # the object that is about to be changed
SHARED = 2  # a store to a name that other calls can see; it may also be a CHANGE
YIELD = 4
RAISED = 5  # payload: the exception; extra: the text of its details
ENTER = 6  # payload: the caller's frame; extra: the time
LEAVE = 7  # payload: whether by an exception; extra: the time
CALLER = 8  # frame: the call's number; payload: the caller's line; extra: the thread
TAKER = 9  # payload: the frame that takes a yielded value; extra: its line
CELL = 10  # payload: a closure's cell; extra: the text of its name; tag: whether this call owns it
BORN = 11  # frame: that of a generator or coroutine; payload: its identity
MARKER = 12  # extra: the text of (kind, test, message)
# In place of a caller's frame.
AN_ONLOOKER = -1

# A tag says what the payload is. From FIRST_TYPE on it numbers a type, and the payload is an
# identity: a negative serial number if the object's death can be seen, or else its address.
NO_VALUE, NONE, BOOL, INT, FLOAT, TEXT, FIRST_TYPE = range(7)
# An object's `extra` is a length or a snapshot's number, shifted past these flags.
HAS_SNAPSHOT, IS_UNSHARED, FLAG_BITS = 1, 2, 2

# Methods that change a built-in container.
MUTATORS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort
    symmetric_difference_update update""".split()
)
# Functions that change the list that they are given first, and are called for their result.
HEAP_TAKERS = frozenset(["heappop", "heappushpop", "heapreplace"])
SETTERS = frozenset(["setattr", "__setattr__"])
# Among what a branch may do, beside the names that it stores to.
JUMPS, CALLS = "!", "()"
# Labels of a call's inputs, beside keywords.
RECEIVER, CALLEE, POSITIONAL, SPREAD = ".", "()", "", "*"
