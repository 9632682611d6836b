"""What commands print. Results go to standard output; progress and notes to standard error."""

import json
import math
import shutil
import sys
import time
from collections.abc import Iterable
from typing import Annotated, Self

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]
_QUIET_SECONDS, _LOG_EVERY_SECONDS = 0.5, 5.0
_CLEAR = "\r\x1b[K"


class ProgressLine:
    """A bar that rewrites itself on a terminal; in a log, a line every few seconds."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._next = time.monotonic() + (_QUIET_SECONDS if self._is_terminal else 1.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        clear_progress()

    def show(self, step: str, fraction: float) -> None:
        if time.monotonic() < self._next:
            return
        self._next = time.monotonic() + (0.1 if self._is_terminal else _LOG_EVERY_SECONDS)
        if self._is_terminal:
            line = f"{'━' * round(20 * fraction):─<20} {fraction:4.0%} {printable(step)}"
            print(
                _CLEAR + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True
            )
        else:
            print(f"{printable(step)}: {fraction:.0%}", file=sys.stderr, flush=True)


def clear_progress() -> None:
    if sys.stderr.isatty():
        print(_CLEAR, end="", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Users' text cannot send the terminal commands."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def show(text: str) -> None:
    clear_progress()
    print(printable(text))


def show_json(value: object) -> None:
    clear_progress()
    print(json.dumps(_without_nan(value), indent=2, allow_nan=False))


def show_notes(notes: Iterable[str]) -> None:
    clear_progress()
    for note in dict.fromkeys(notes):
        print(printable(note), file=sys.stderr)


def _without_nan(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
