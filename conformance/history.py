"""Turns a program cache into the one that a run would have left if it had used no program."""

import struct
from pathlib import Path

MAGIC = b"clshim\0\x02"
FRAME = struct.Struct("<QI")
BINARY = struct.Struct("<IQ")
USED_BY = 4


def without_uses(entry: bytes) -> bytes:
    """`src/cache/entry_file.rs` has the format. The clients' contexts have one device, and so one binary."""
    if not entry.startswith(MAGIC):
        raise ValueError("an entry is of another format")
    place = len(MAGIC) + FRAME.size + FRAME.unpack_from(entry, len(MAGIC))[1]
    if entry[place - 4 : place] != bytes(4):
        place += BINARY.unpack_from(entry, place - BINARY.size)[0]
    kept = [entry[:place]]
    while place < len(entry):
        end = place + FRAME.size + FRAME.unpack_from(entry, place)[1]
        if entry[place + FRAME.size] != USED_BY:
            kept.append(entry[place:end])
        place = end
    return b"".join(kept)


def forget_uses(cache: Path) -> None:
    for entry in cache.glob("*.clbin"):
        entry.write_bytes(without_uses(entry.read_bytes()))
