"""What a compiled program says about itself."""

import mmap
import struct
from contextlib import suppress
from pathlib import Path

from debug_mcp_common.errors import BadInput

_ELF = b"\x7fELF"
_MACH_O = b"\xcf\xfa\xed\xfe"
_OTHER_FORMATS = (_MACH_O, b"\xca\xfe\xba\xbe", b"MZ")  # and universal, and PE
_DEBUG_SECTIONS = {b".debug_info", b".zdebug_info", b".gnu_debuglink"}


def is_binary(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4).startswith((_ELF, *_OTHER_FORMATS))
    return False


def check_core(path: Path) -> None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                header = file.read(18)
            is_elf_core = header.startswith(_ELF) and header[16:] in (b"\4\0", b"\0\4")
            if is_elf_core or header.startswith((_MACH_O, b"MDMP")):
                return
    raise BadInput(f"{path} is not a core dump.")


def is_go(path: Path) -> bool:
    sections = _section_names(path)
    return b".gopclntab" in sections if sections else contains(path, b"\xff Go buildinf:")


def is_rust(path: Path) -> bool:
    return contains(path, b"rust_begin_unwind")


def lacks_debug_info(path: Path) -> bool:
    """Only ELF files can be sure to: the other formats keep it in a separate file."""
    sections = _section_names(path)
    return bool(sections) and sections.isdisjoint(_DEBUG_SECTIONS)


def has_own_debug_info(path: Path) -> bool:
    """Not a mere link to it, as a system's programs have. Mach-O's is in a bundle."""
    if sections := _section_names(path):
        return not sections.isdisjoint({b".debug_info", b".zdebug_info"})
    return path.with_name(f"{path.name}.dSYM").exists()


def loads_libraries(path: Path) -> bool:
    return b".interp" in _section_names(path)


def contains(path: Path, text: bytes) -> bool:
    with suppress(OSError):
        if is_binary(path):
            with (
                path.open("rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                return data.rfind(text) >= 0
    return False


def _section_names(path: Path) -> set[bytes]:
    """Of a little-endian, 64-bit ELF file. Empty for any other."""
    if not is_binary(path):
        return set()
    with suppress(OSError, ValueError, OverflowError, struct.error), path.open("rb") as file:
        header = file.read(64)
        if header.startswith(_ELF + b"\x02\x01"):
            table, entry_size, names_index = struct.unpack("<40xQ10xH2xH", header)
            file.seek(table + entry_size * names_index)
            start, size = struct.unpack("<24xQQ", file.read(40))
            file.seek(start)
            return set(file.read(min(size, 1 << 20)).split(b"\0")) if table else set()
    return set()
