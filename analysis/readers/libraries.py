"""Packages that have no build for some platforms."""

import importlib
from pathlib import Path
from types import ModuleType

from analysis.errors import FileError


def library(name: str, path: Path) -> ModuleType:
    """Import a package when a file needs it."""
    try:
        return importlib.import_module(name)
    except ImportError:
        problem = f"this format needs the {name} package. Run `pip install {name}`; on Windows, use WSL."
        raise FileError(path, problem) from None
