"""Time and size of each /qq view on ten million variants: python tests/benchmarks/qq.py [FILE]

Without a file, it simulates a polygenic trait with several hundred thousand significant variants.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly
from scipy.special import log_ndtr

from analysis.genome import chromosomes
from analysis.study.study import open_study
from analysis.writing import write_tsv
from components.figures.theme import themed
from components.pages.qq import PAGE
from components.spec.page import Visit

VARIANTS = 10_000_000
LOADING = ("", "tab=splits", "tab=filters", "tab=loci")
VIEWS = (
    "ceiling=20",
    "tab=splits&split=chrom",
    "tab=splits&split=n",
    "tab=splits&split=info",
    "tab=splits&split=maf&maf=1&mhc=true",
    "tab=filters&maf=5",
    "tab=filters&maf=1&info=0.8&n=92000&mhc=true",
    "tab=filters&hits=true",
    "tab=filters&known=2:30000000&known=8:7000000-13000000",
    "tab=control",
    "tab=control&method=f&trim=1",
    "tab=control&matched=true",
    "zoom=1:5000000-21:30000000",
    "zoom=2",
    "zoom=2:20000000-30000000",
    "zoom=2:20000000-21000000",
    "tab=loci&threshold=1e-6",
    "tab=loci&locus=3:20000000",
    "tab=loci&mirror=second",
    "tab=loci&mirror=second&zoom=1:5000000-21:30000000",
)


def simulated_chromosomes(rng):
    lengths = {code: c.length for code, c in chromosomes("GRCh37").items() if code <= 22}
    for code, length in lengths.items():
        count = round(VARIANTS * length / sum(lengths.values()))
        strength = np.repeat(rng.exponential(9, count // 500 + 1) * (rng.random(count // 500 + 1) < 0.2), 500)
        z = rng.normal(0, 1.2, count) + strength[:count] * rng.random(count) ** 2
        columns = {
            "FRQ": rng.beta(0.4, 0.8, count),
            "INFO": rng.beta(8, 1, count),
            "NEGLOG10P": -(log_ndtr(-abs(z)) + np.log(2)) / np.log(10),
        }
        yield pd.DataFrame(
            {
                "CHR": code,
                "BP": np.sort(rng.integers(1, length, count)),
                "SNP": "rs" + pd.Series(np.arange(count) + code * VARIANTS).astype(str),
                "N": rng.integers(90_000, 100_000, count),
                **{name: values.round(5) for name, values in columns.items()},
            }
        )


def show(visit, text):
    """The CPU and wall seconds for all cards of a view, and the bytes of their figures and tables."""
    query, size = parse_qs(f"sets=first&{text}"), 0
    cpu, wall = time.process_time(), time.perf_counter()
    for card in PAGE.tab(query).cards:
        exhibit = PAGE.exhibit(card, visit, query)
        if exhibit.figure is not None:
            size += len(to_json_plotly(themed(exhibit.figure, "light", simulated=False)))
        if exhibit.table is not None:
            size += len(exhibit.table.to_json(orient="records"))
    return time.process_time() - cpu, time.perf_counter() - wall, size


def main(folder):
    os.environ["CLINAL_CACHE"] = str(folder / ".cache")
    source = Path(sys.argv[1]).resolve() if sys.argv[1:] else folder / ".simulated.tsv"
    if not sys.argv[1:]:
        write_tsv(source, simulated_chromosomes(np.random.default_rng(1)))
    for name in ("first", "second"):
        (folder / f"{name}{''.join(source.suffixes)}").symlink_to(source)
    visit = Visit(open_study(folder))
    for text in ("manhattan=second&sets=second", *LOADING):
        print(f"loading {text or 'the first tab':<46}{show(visit, text)[0]:5.2f} CPU s")
    print(PAGE.exhibit(PAGE.cards["manhattan"], visit, {}).sentence)
    for text in VIEWS:
        cpu, wall, size = show(visit, text)
        print(f"{text:<54}{cpu:5.2f} CPU s {wall:5.2f} s {size / 1e6:5.2f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
