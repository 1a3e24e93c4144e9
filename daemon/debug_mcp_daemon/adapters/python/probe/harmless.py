"""What is known to have no effect."""

from __future__ import annotations

import io
import types
from collections import deque
from typing import Any

# Whatever is called in these.
_PURE = frozenset(
    """abc copy dataclasses decimal enum fractions inspect json numpy pprint re reprlib
    sre_compile string sympy textwrap typing urllib.parse""".split()
)
# Only to show or list a value.
_SHOWING = frozenset(
    """_pydatetime _pydecimal _weakrefset argparse asyncio attr collections datetime dateutil
    email functools http ipaddress logging mpmath pandas pathlib polars pyarrow pydantic pytz
    socket sortedcontainers threading torch types uuid weakref zoneinfo""".split()
)
_SHOWS = ("__repr__", "__str__", "__format__", "__len__", "__iter__", "items")
_REPR_WRAPPER = "sortedcontainers.sortedlist.wrapper"
STANDARD_LIBRARY = (types.__file__.rpartition("types.py")[0], "<frozen ")

_BUILTINS = frozenset(
    """abs all any ascii bin callable chr dir divmod format getattr hasattr hash hex id isinstance
    issubclass iter len locals max min oct ord pow repr round sorted sum vars""".split()
)
_C_MODULES = frozenset(
    ["_abc", "_codecs", "_struct", "binascii", "cmath", "math", "numpy", "unicodedata"]
)
_C_FUNCTIONS = frozenset(
    """_functools.reduce _thread.get_ident _weakref.getweakrefcount nt.fspath posix.fspath
    posix.getpid posix._path_normpath sys._getframe sys.getsizeof sys.intern time.gmtime
    time.localtime time.monotonic time.perf_counter time.strftime time.time""".split()
)
_READING_METHODS = frozenset(
    """__contains__ __format__ __getitem__ __reversed__ __sizeof__ __subclasscheck__ copy count
    decode difference get getvalue hex index intersection isdisjoint issubset issuperset items
    keys locked max mean min round sum tobytes tolist union values""".split()
)
_CLASS_METHODS = ("__new__", "from_iterable", "fromkeys", "maketrans", "mro")
_IMMUTABLE = (str, bytes, int, float, complex, tuple, frozenset, range, type(None))
_IMMUTABLE_IN_C = frozenset(["_decimal", "datetime", "decimal", "re"])
_CONTAINERS = (list, dict, set, deque, bytearray, memoryview, types.MappingProxyType, io.StringIO)


def is_trusted(frame: types.FrameType, caller_is: bool) -> bool:
    """Whether it may do as it likes, but for any of the program's code that it calls."""
    module, code = str(frame.f_globals.get("__name__")), frame.f_code
    package, file = module.partition(".")[0], code.co_filename
    if file.endswith("debugpy_launcher.py"):  # our hook, in an import that a library makes
        return caller_is
    is_installed = "-packages" in file
    is_standard = file.startswith(STANDARD_LIBRARY) and not is_installed
    if not (is_installed or is_standard):  # a project may have a `types` or an `email` of its own
        return file.startswith("<attrs generated")
    if package in _PURE or module in _PURE:
        return True
    if package in _SHOWING:
        return caller_is or code.co_name in _SHOWS or f"{module}.{code.co_name}" == _REPR_WRAPPER
    return caller_is and is_standard and code.co_name not in _SHOWS


def only_reads(function: Any) -> bool:
    """Of a function or a bound method that is written in C."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    if owner is None or issubclass(type(owner), types.ModuleType):
        module = getattr(function, "__module__", None) or ""
        is_pure = module.partition(".")[0] in _C_MODULES or f"{module}.{name}" in _C_FUNCTIONS
        return is_pure or (module == "builtins" and name in _BUILTINS)
    if issubclass(type(owner), type):
        return name in _CLASS_METHODS or _is_value_type(owner)
    is_known = is_plain_data(owner) or type(owner).__module__ in ("numpy", "builtins", "_thread")
    is_known = is_known or name == "__format__"
    return _is_value_type(type(owner)) or (is_known and name in _READING_METHODS)


def is_immutable(value: object) -> bool:
    return _is_value_type(type(value)) and from_class(type(value), "__dict__") is None


def is_plain_data(value: object) -> bool:
    return issubclass(type(value), _CONTAINERS)


def is_file(value: object) -> bool:
    return issubclass(type(value), io.IOBase)


def from_class(kind: type, name: str) -> Any:
    """Not getattr(), which may ask the metaclass."""
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def stored_in(value: object) -> dict[Any, Any]:
    """Its `__dict__`, unless a proxy has made that a property."""
    slot = from_class(type(value), "__dict__")
    is_real = type(slot) in (types.GetSetDescriptorType, types.MemberDescriptorType)
    found: Any = slot.__get__(value) if is_real else None
    return dict(found) if type(found) in (dict, types.MappingProxyType) else {}


def _is_value_type(kind: type) -> bool:
    in_c = (str(base.__module__) for base in kind.__mro__)
    return issubclass(kind, _IMMUTABLE) or not _IMMUTABLE_IN_C.isdisjoint(in_c)
