"""Everything that shows results: figures, pages, the report and the commands."""

from pathlib import Path

ASSETS = Path(__file__).resolve().parent.parent / "assets"
