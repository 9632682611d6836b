"""A whole simulated study, written to a folder."""

from importlib.util import find_spec
from pathlib import Path

from analysis.errors import InputError
from analysis.simulation.design import Design

_DEMO = Design()


def simulate_study(out: Path, *, seed: int = 1, design: Design = _DEMO) -> None:
    """Write a study like the demo, with its truth, to `out`, a new or empty folder.

    The same seed, design and library versions give the same bytes.
    """
    if seed < 0:
        raise InputError(f"The seed is {seed}. Choose a whole number of 0 or more.")
    if find_spec("msprime") is None:
        raise InputError(
            "Simulating needs msprime, which is not installed. Install it with `pip install msprime` "
            "or, where that has no wheel, `conda install -c conda-forge msprime`."
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
        occupied = any(out.iterdir())
    except OSError as error:
        raise InputError(f"{out} cannot be used as a folder ({error.strerror}). Name another.") from error
    if occupied:
        raise InputError(f"{out} is not empty. Name a new or empty folder, so that nothing is overwritten.")

    # These import msprime, which is slow to load and may be missing.
    from analysis.simulation.findings import simulate_findings
    from analysis.simulation.sample import simulate_sample
    from analysis.simulation.writers.folder import write_study

    sample = simulate_sample(design, seed)
    write_study(out, sample, simulate_findings(sample, design, seed), design, seed)
