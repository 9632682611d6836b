"""Results to bytes and back, without pickle: reading a cache entry can never run code.

An entry is a JSON outline followed by the raw arrays and Arrow tables that it refers to.
"""

import dataclasses
import importlib
import json
import struct
import zlib
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_PREFIX = struct.Struct("<IQ")  # The checksum of all that follows, and the outline's length.
_ALIGNMENT, _COPIED_BYTES = 64, 1 << 20


class CorruptEntryError(ValueError):
    pass


def encode(value: object, key: str = "") -> list[memoryview]:
    """The pieces of an entry, in order. Large arrays and tables are not copied.

    The checksum covers `key`, because a damaged index can hand back another key's entry, intact.
    """
    blobs: list[memoryview] = []
    outline = json.dumps(_outline(value, blobs)).encode()
    pieces = [memoryview(outline + b" " * (-(_PREFIX.size + len(outline)) % _ALIGNMENT)), *blobs]
    checksum = zlib.crc32(key.encode())
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return [memoryview(_PREFIX.pack(checksum, len(pieces[0]))), *pieces]


def decode(entry: bytes, key: str = "") -> Any:
    """The value. Its arrays are read-only views of `entry`."""
    body = memoryview(entry)[_PREFIX.size :]
    if not body or zlib.crc32(body, zlib.crc32(key.encode())) != _PREFIX.unpack_from(entry)[0]:
        raise CorruptEntryError
    length = _PREFIX.unpack_from(entry)[1]
    return _rebuild(json.loads(bytes(body[:length])), body[length:])


def _attach(pieces: list[memoryview], blobs: list[memoryview]) -> list[int]:
    start, size = sum(map(len, blobs)), sum(map(len, pieces))
    blobs += [*pieces, memoryview(bytes(-size % _ALIGNMENT))]
    return [start, start + size]


class _Pieces(list[memoryview]):
    """A file for Arrow to write to, which keeps a table's own buffers in place of a copy."""

    closed = False

    def write(self, data: bytes) -> None:
        self.append(memoryview(data).cast("B"))


def _stream_of(frame: pd.DataFrame) -> list[memoryview]:
    table, pieces = pa.Table.from_pandas(frame, nthreads=1), _Pieces()
    with pa.ipc.new_stream(pa.PythonFile(pieces, "w"), table.schema) as writer:
        writer.write_table(table)
    return pieces if table.nbytes > _COPIED_BYTES else [memoryview(b"".join(pieces))]


def _outline(value: object, blobs: list[memoryview]) -> object:
    """Scalars stand for themselves; anything else is a list that starts with its type."""
    match value:
        case Enum():
            return ["enum", type(value).__module__, type(value).__name__, value.value]
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case tuple() | list():
            return [type(value).__name__, [_outline(item, blobs) for item in value]]
        case dict():
            return ["dict", [[_outline(part, blobs) for part in pair] for pair in value.items()]]
        case np.ndarray() if not value.dtype.hasobject:
            data = memoryview(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return ["array", value.dtype.str, value.shape, _attach([data], blobs)]
        case pd.Series():
            return ["series", value.name, _outline(value.to_frame("values"), blobs)]
        case pd.DataFrame() if value.index.dtype == "str":
            # Arrow probes each column for attributes, which makes pandas hash every label of such an index.
            parts = value.index.to_series(pd.RangeIndex(len(value))), value.reset_index(drop=True)
            return ["labelled", *(_outline(part, blobs) for part in parts)]
        case pd.DataFrame():
            return ["frame", _attach(_stream_of(value), blobs)]
        case _ if dataclasses.is_dataclass(value):
            fields = {f.name: _outline(getattr(value, f.name), blobs) for f in dataclasses.fields(value)}
            return ["result", type(value).__module__, type(value).__name__, fields]
    raise TypeError(f"the cache cannot store a {type(value).__name__}")


def _rebuild(outline: Any, blobs: memoryview) -> Any:
    match outline:
        case ["tuple", items]:
            return tuple(_rebuild(item, blobs) for item in items)
        case ["list", items]:
            return [_rebuild(item, blobs) for item in items]
        case ["dict", pairs]:
            return {_rebuild(key, blobs): _rebuild(item, blobs) for key, item in pairs}
        case ["array", dtype, shape, [start, end]]:
            return np.frombuffer(blobs[start:end], dtype).reshape(shape)
        case ["series", name, frame]:
            return _rebuild(frame, blobs)["values"].rename(name)
        case ["labelled", labels, frame]:
            return _rebuild(frame, blobs).set_axis(pd.Index(_rebuild(labels, blobs)))
        case ["frame", [start, end]]:
            return pa.ipc.open_stream(blobs[start:end]).read_all().to_pandas(split_blocks=True)
        case ["enum", module, name, value]:
            return _own_class(module, name)(value)
        case ["result", module, name, fields]:
            return _own_class(module, name)(**{key: _rebuild(item, blobs) for key, item in fields.items()})
    return outline


def _own_class(module: str, name: str) -> type:
    """Only this package's enums and dataclasses can be named by an entry."""
    found = getattr(importlib.import_module(module), name) if module.startswith("analysis.") else None
    is_plain = isinstance(found, type) and (dataclasses.is_dataclass(found) or issubclass(found, Enum))
    if not is_plain or not isinstance(found, type) or found.__module__ != module:
        raise CorruptEntryError
    return found
