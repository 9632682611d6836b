"""Small files for tests, and reading them as a user's files are read."""

from xopen import xopen

from analysis.readers.registry import READERS, recognise
from analysis.readers.source import Choices


def write(path, text, separator="\t"):
    """`text` has a row per line, with spaces between cells; `_` alone is an empty cell."""
    rows = [["" if cell == "_" else cell for cell in line.split()] for line in text.strip().splitlines()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with xopen(path, "w", threads=0) as file:
        file.write("".join(separator.join(row) + "\n" for row in rows))
    return path


def read(path, kind=None, **columns):
    (source,) = recognise(path, Choices(kind, columns))
    return READERS[source.kind].read([source])
