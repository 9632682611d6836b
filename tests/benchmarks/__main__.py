"""Times every command and every page's controls, beside the peers on PATH. docs/speed.md has the method."""

import argparse
import compileall
import json
import os
import platform
import secrets
import sys
import tempfile
import time
from contextlib import nullcontext
from operator import itemgetter
from pathlib import Path

import psutil

from tests.benchmarks.cases import CASES
from tests.benchmarks.commands import time_at_biobank_size, time_case
from tests.benchmarks.inputs import Inputs
from tests.benchmarks.pages import every_page, page_name, time_pages
from tests.benchmarks.tables import faults, tables, with_tables

ROOT = Path(__file__).resolve().parents[2]
DOCUMENT = ROOT / "docs/speed.md"


def arguments():
    names = ["commands", "pages", *(case.name for case in CASES), *map(page_name, every_page())]
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    choices = list(dict.fromkeys([*names, *(case.command for case in CASES)]))
    add("--only", nargs="+", choices=choices, default=names[:2], metavar="NAME", help=", ".join(choices))
    add("--seed", type=int, help="Repeat a run's inputs.")
    add("--scale", type=float, default=1, help="Shrink every input, as with 0.05.")
    add("--biobank", action="store_true", help="Only one cold run of each case, at its biobank size.")
    add("--no-peers", action="store_true")
    add("--keep", type=Path, metavar="DIR", help="Keep the inputs here, and reuse those that are there.")
    add("--json", type=Path, metavar="FILE", help="For the raw results. By default, a temporary file.")
    add("--load", type=Path, nargs="+", metavar="FILE", help="Tabulate earlier raw results, and run nothing.")
    add("--write", action="store_true", help="Replace the tables in docs/speed.md.")
    return parser.parse_args()


def measure(options):
    kept = sorted(options.keep.glob("seed-*")) if options.keep else []
    fresh = int(kept[0].name.removeprefix("seed-")) if kept else secrets.randbelow(1_000_000)
    seed = fresh if options.seed is None else options.seed
    raw = options.json or Path(tempfile.gettempdir(), f"clinal-bench-{seed}.json")
    asked = set(options.only)
    cases = [case for case in CASES if asked & {"commands", case.name, case.command}]
    pages = [page for page in every_page() if asked & {"pages", page_name(page)} and not options.biobank]
    missing = sorted({peer.programs[-1] for case in cases for peer in case.peers if not peer.found()})
    print(f"Seed {seed}. Raw results go to {raw}. Peers not on PATH: {', '.join(missing) or 'none'}.")
    results = {
        "machine": f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB of memory, "
        f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}",
        "seed": seed,
        "scale": options.scale,
        "load": os.getloadavg()[0],
        "missing": missing,
        "commands": [],
        "pages": [],
    }
    for package in ("analysis", "components"):  # As installing does, and as the peers' packages are.
        compileall.compile_dir(ROOT / package, quiet=1)
    start = time.perf_counter()

    def record(part, rows):
        for row in rows:
            results[part].append(row)
            results["minutes"] = (time.perf_counter() - start) / 60
            raw.write_text(json.dumps(results))
            print(described(row), flush=True)

    with nullcontext(options.keep) if options.keep else tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder, f"seed-{seed}").resolve(), seed, options.scale)
        for case in cases:
            if options.biobank:
                record("commands", time_at_biobank_size(case, inputs))
            else:
                record("commands", time_case(case, inputs, not options.no_peers))
        if pages:
            record("pages", time_pages(pages, inputs))
    return results


def described(row):
    what = ", ".join(row[key] for key in ("case", "label", "tool", "study", "state", "url") if key in row)
    if "error" in row:
        return f"{what}: FAILED: {row['error']}"
    memory = f", {row['peak_mb']:,.0f} MB" if "peak_mb" in row else ""
    odd = "".join(f", a card {state}" for state in {"failed", "cancelled"} & set(row.get("cards", ())))
    return f"{what}: {row['wall']:.2f} s, {row['cpu']:.2f} CPU s{memory}{odd}"


def loaded(files):
    """A later file's cases and pages replace an earlier one's."""
    results, *others = (json.loads(file.read_text()) for file in files)
    for other in others:
        results["minutes"] += other["minutes"]
        for part, key in (("commands", itemgetter("case", "label")), ("pages", itemgetter("page"))):
            again = set(map(key, other[part]))
            results[part] = [row for row in results[part] if key(row) not in again] + other[part]
    return results


def main():
    options = arguments()
    results = loaded(options.load) if options.load else measure(options)
    made = tables(results)
    print("", *made.values(), sep="\n\n")
    if failed := faults(results):
        sys.exit("\n".join(["\nThese did not finish:", *map(described, failed)]))
    if options.write:
        if results["scale"] != 1:
            sys.exit("The sizes were shrunk, so docs/speed.md was left as it is.")
        DOCUMENT.write_text(with_tables(DOCUMENT.read_text(), made))


if __name__ == "__main__":
    main()
