"""Times one case: on first use, from an empty cache and cached, at both sizes, and then its peers."""

import re
from contextlib import chdir, contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.cases import GROWTH
from tests.benchmarks.timing import CLINAL, FailedError, Usage, run
from tests.benchmarks.viewer import Viewer


def time_case(case, inputs, with_peers=True):
    """Yields a row for each run. One that failed has an `error` in place of its figures."""
    small = inputs.scaled(case.size, case.least)
    sizes = {"small": small, "large": GROWTH * small} if small else {"small": 0}
    with _scratch(inputs) as kernels:
        for label, size in sizes.items():
            row = {"case": case.name, "label": label, "size": size}
            # The first use compiles the kernels that the later runs load.
            series = [["first use"]] * (label == "small") + [["cold", "cached"]] * (not case.once)
            for states in series:
                with _scratch(inputs) as cache:
                    for state in states:
                        found = _attempt(_ours, case, inputs, size, cache, kernels)
                        yield row | {"tool": "Clinal", "state": state} | found
            for peer in case.peers:
                if with_peers and peer.found() and (label == "small" or not peer.small_only):
                    yield row | {"tool": peer.name, "state": "cold"} | _attempt(_theirs, peer, inputs, size)


def time_at_biobank_size(case, inputs):
    """One cold run, after a small one that compiles the kernels."""
    if not case.biobank:
        return
    size = inputs.scaled(case.biobank, case.least)
    with _scratch(inputs) as kernels:
        for each in (case.least, size):
            with _scratch(inputs) as cache:
                found = _attempt(_ours, case, inputs, each, cache, kernels)
    yield {"case": case.name, "label": "biobank", "size": size, "tool": "Clinal", "state": "cold"} | found


@contextmanager
def _scratch(inputs):
    inputs.root.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=inputs.root) as folder:
        yield Path(folder)


def _attempt(measure, *arguments):
    try:
        return measure(*arguments)
    except FailedError as error:
        return {"error": str(error)}


def _ours(case, inputs, size, cache, kernels):
    environment = {"CLINAL_CACHE": cache, "NUMBA_CACHE_DIR": kernels}
    with _scratch(inputs) as folder, chdir(folder):
        until = _first_answer if case.command == "serve" else None
        usage = run([*CLINAL, *case.job(inputs, size)], folder, environment, until)
    kept = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
    return asdict(usage) | {"cache_mb": kept / 1e6, "kernels": len(list(kernels.rglob("*.nbc")))}


def _first_answer(server):
    if not (address := re.search(r"http://\S+", server.stdout.readline())):
        raise FailedError("The server printed no address.")
    Viewer.at(address.group())


def _theirs(peer, inputs, size):
    with _scratch(inputs) as folder, chdir(folder):
        steps = [run([peer.found(), *words], folder) for words in peer.job(inputs, size)]
    wall, cpu, peak, own = zip(*(asdict(step).values() for step in steps), strict=True)
    return asdict(Usage(sum(wall), sum(cpu), max(peak), max(own)))
