"""What the commands that measure LD or fit heritability models have in common."""

from pathlib import Path
from typing import Annotated, Any

import typer

from analysis.errors import InputError

Alpha = Annotated[
    str | None,
    typer.Option(metavar="A", help="From -1.5 to 0.5, or “estimate”. By default -0.25; -1 for ldsc."),
]
Thin = Annotated[bool, typer.Option("--thin", help="Weight variants by LD, as LDAK-thin does.")]
Annotations = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", help="A .annot or BED file, prefix or folder. Repeat for more."),
]
Flank = Annotated[int, typer.Option(min=0, max=1_000_000, metavar="BP", help="Add each annotation's flanks.")]
Size = Annotated[float | None, typer.Option(min=1, help="The sample size, in place of the file's.")]
Samples = Annotated[Path | None, typer.Option(metavar="FILE", help="The panel's groups and parents.")]
Group = Annotated[str | None, typer.Option(metavar="LABEL", help="Use this group; or COLUMN=LABEL.")]
Map = Annotated[Path | None, typer.Option("--map", metavar="FILE", help="A genetic map, for windows in cM.")]
WindowCm = Annotated[float | None, typer.Option(metavar="CM", help="By default 1, or 20 with PCs.")]
WindowKb = Annotated[float | None, typer.Option(metavar="KB", help="Without cM, 1,000, or 20,000 with PCs.")]
Pcs = Annotated[
    int | None,
    typer.Option(min=0, max=40, help="PCs to adjust LD for. By default 10 if the panel is structured."),
]


def alpha_asked(text: str | None, default: float | None) -> float | None:
    if text == "estimate":
        return None
    try:
        return default if text is None else float(text)
    except ValueError:
        raise InputError(f"--alpha is “{text}”. Give a number, or “estimate”.") from None


def as_text(found: dict[str, Any]) -> str:
    """A line for each value, with its standard error, and then the tables."""
    import pandas as pd

    lines, tables = [], []
    for name, value in found.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            tables.append(pd.DataFrame(value).to_string(index=False, float_format=_number, na_rep=""))
        elif isinstance(value, str | int | float) and not name.endswith("_se") and not pd.isna(value):
            error = found.get(f"{name}_se", 0)
            text = value if isinstance(value, str) else _number(value)
            lines.append(f"{name:<18}{text}" + f" (SE {_number(error)})" * (error > 0))
    return "\n\n".join(["\n".join(lines), *tables])


def _number(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 100 else f"{value:.4g}"
