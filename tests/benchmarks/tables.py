"""Markdown tables from the raw results."""

import re
from itertools import pairwise
from statistics import median

from tests.benchmarks.cases import CASES, GROWTH

SLOW_CONTROL_SECONDS = 0.5
_TIME_MARGIN, _MEMORY_GROWTH = 1.2, 2
_CASES = {case.name: case for case in CASES}
# Each kind of input: its cases, and the sizes to estimate.
_SIZING = {
    "People": (
        (
            "pca-as-is",
            "pca",
            "paint",
            "repair",
            "gwas-linear",
            "gwas-logistic",
            "gwas-ancestry",
            "score",
            "accuracy",
        ),
        (5_000, 50_000, 100_000, 500_000),
    ),
    "Variants": (
        ("report", "inflation", "h2", "ldscores", "shrink"),
        (1_000_000, 2_500_000, 10_000_000, 20_000_000),
    ),
}
_CONSORTIA = ((10, 1_000_000), (10, 20_000_000), (30, 20_000_000), (100, 20_000_000))


def tables(results):
    """By the name of their markers. A part that was not run has none."""
    runs = {
        (row["case"], row["label"], row["tool"], row["state"]): row
        for row in results["commands"]
        if "error" not in row
    }
    scale = f" at {results['scale']:g} of the stated sizes" * (results["scale"] != 1)
    missing = f" Peers not on PATH: {', '.join(results['missing'])}." * bool(results["missing"])
    made = {
        "run": f"Seed {results['seed']}{scale}, on {results['machine']}, with a load of "
        f"{results['load']:.1f} at the start. The run took {results['minutes']:.0f} minutes.{missing}",
        "peers": _table(_peers(runs)),
        "commands": _table(_commands(runs)),
        "scaling": _table(_scaling(runs)),
        "pages": _table(_pages(results["pages"])),
        "sizing": "\n\n".join(filter(None, map(_table, _sizing(runs)))),
    }
    return {name: text for name, text in made.items() if text}


def faults(results):
    """Clinal's own commands that failed. A peer's failure only leaves its row out."""
    return [row for row in results["commands"] if "error" in row and row["tool"] == "Clinal"]


def with_tables(document, made):
    for name, text in made.items():
        before, _, after = re.split(f"<!-- /?{name} -->", document)
        document = f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}"
    return document


def _table(rows):
    if not (rows := list(rows)):
        return ""
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _number(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _input(row):
    return _CASES[row["case"]].what.format(f"{row['size']:,}")


def _pairs(runs):
    """Each case's cold runs, small and large."""
    found = {
        name: [runs.get((name, size, "Clinal", "cold")) for size in ("small", "large")] for name in _CASES
    }
    return {name: pair for name, pair in found.items() if all(pair)}


def _peers(runs):
    for (name, label, tool, _), theirs in runs.items():
        if tool != "Clinal" and (ours := runs.get((name, label, "Clinal", "cold"))):
            yield {
                "Case": name,
                "Input": _input(ours),
                "Peer": tool,
                "Clinal, s": _number(ours["wall"]),
                "Peer, s": _number(theirs["wall"]),
                "Times as fast": f"**{_number(theirs['wall'] / ours['wall'])}**",
                "By CPU time": _number(theirs["cpu"] / ours["cpu"]),
                "MB, Clinal / peer": f"{ours['peak_mb']:,.0f} / {theirs['peak_mb']:,.0f}",
            }


def _commands(runs):
    for name in _CASES:
        for label in ("small", "large", "biobank"):
            first, cold, cached = (
                runs.get((name, label, "Clinal", s)) for s in ("first use", "cold", "cached")
            )
            if shown := cold or first:
                compiles = first and cold and first["kernels"]
                yield {
                    "Case": name,
                    "Input": _input(shown),
                    "Cold, s": _number(shown["wall"]),
                    "CPU s": _number(shown["cpu"]),
                    "Peak MB": f"{shown['peak_mb']:,.0f}",
                    "Cached, s": _number(cached["wall"]) if cached else "",
                    "First use adds, s": _number(max(first["wall"] - cold["wall"], 0)) if compiles else "",
                }


def _scaling(runs):
    for name, (small, large) in _pairs(runs).items():
        job = GROWTH ** _CASES[name].power
        wall, cpu, memory = (large[key] / small[key] for key in ("wall", "cpu", "own_mb"))
        flags = ["time grows faster than the job"] * (max(wall, cpu) > _TIME_MARGIN * job)
        flags += ["memory grows"] * (memory > _MEMORY_GROWTH)
        yield {
            "Case": name,
            "Job": f"×{job}",
            "Time": f"×{wall:.1f}",
            "CPU time": f"×{cpu:.1f}",
            "Own memory": f"×{memory:.1f}",
            "MB": f"{small['own_mb']:,.0f} → {large['own_mb']:,.0f}",
            "Flag": "; ".join(flags),
        }


def _is_refused(row):
    """A value that does not suit the study is answered at once, and would flatter the page."""
    return row["state"] == "control" and "failed" in row["cards"]


def _pages(rows):
    def walls(state):
        return [row["wall"] for row in own if row["state"] == state and not _is_refused(row)]

    def views(state):
        return f"{_number(walls(state)[0])} / {_number(max(walls(state)))}" if walls(state) else ""

    def worst(state):
        row = max((row for row in own if row["state"] == state), key=lambda row: row["wall"], default=None)
        if row is None:
            return ""
        over, compiles = "over " * ("cancelled" in row["cards"]), ", compiles" * bool(row["kernels"])
        return f"{over}{_number(row['wall'])} ({row['tab']}: {row['control']}{compiles})"

    for page, study in sorted({(row["page"], row["study"]) for row in rows}):
        own = [row for row in rows if (row["page"], row["study"]) == (page, study)]
        controls = walls("control")
        yield {
            "Page": f"`{page}`",
            "Study": study,
            "First use": views("first use"),
            "Cold": views("cold"),
            "Cached, painted": views("cached"),
            "Controls (slow)": f"{len(controls)} ({sum(wall > SLOW_CONTROL_SECONDS for wall in controls)})",
            "Median": _number(median(controls)) if controls else "",
            "Worst": worst("control"),
            "First control, painted": _number(median(walls("painted"))) if walls("painted") else "",
            "Worst button": worst("button"),
        }


def along(series, key, size):
    """The line through the nearest two runs, level below the smallest and never falling past the largest."""
    small, large = next((pair for pair in pairwise(series) if size <= pair[1]["size"]), series[-2:])
    slope = (large[key] - small[key]) / (large["size"] - small["size"])
    slope = max(slope, 0) if size > large["size"] else slope
    return large[key] + slope * (max(size, small["size"]) - large["size"])


def _sizing(runs):
    measured = {
        name: [*pair, *filter(None, [runs.get((name, "biobank", "Clinal", "cold"))])]
        for name, pair in _pairs(runs).items()
    }

    def mark(series, size):
        sizes = [run["size"] for run in series]
        return "" if size in sizes else "†" if sizes[0] < size < sizes[-1] else "‡"

    def cell(series, size):
        return _needs(*(along(series, key, size) for key in ("wall", "own_mb", "cache_mb"))) + mark(
            series, size
        )

    def consortium(name, files, variants):
        """Time and disk follow the files. Memory follows a file's variants, and for meta the files too."""
        wall, memory, disk = (along(measured[name], key, variants) for key in ("wall", "own_mb", "cache_mb"))
        if name == "meta":
            more, ten = (along(measured["meta-files"], "own_mb", count) for count in (files, 10))
            memory += more - ten
        sign = mark(measured[name], variants) if files == 10 else "‡"
        return _needs(wall * files / 10, memory, disk * files / 10) + sign

    for heading, (names, sizes) in _SIZING.items():
        yield [
            {heading: f"{name}: {_CASES[name].what.format('n')}"}
            | {f"n = {size:,}": cell(measured[name], size) for size in sizes}
            for name in names
            if name in measured
        ]
    yield [
        {"Files × variants": name} | {f"{f} × {v:,}": consortium(name, f, v) for f, v in _CONSORTIA}
        for name in ("prepare", "meta")
        if {name, "meta-files"} <= measured.keys()
    ]


def _needs(seconds, memory_mb, cache_mb):
    value, unit = next(
        (seconds / size, unit)
        for size, unit in ((3600, "h"), (60, "min"), (1, "s"))
        if seconds >= 2 * size or size == 1
    )
    return f"{_number(value)} {unit}, {_number(memory_mb / 1000)} GB, cache {_number(cache_mb / 1000)} GB"
