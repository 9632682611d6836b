"""SuSiE on a study's locus, guarded against LD that does not fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.finemapping.evidence import load_evidence
from analysis.finemapping.fit import check_fit
from analysis.finemapping.locus import Ties
from analysis.finemapping.study_loci import Locus
from analysis.finemapping.susie import Signal, susie, susie_signals
from analysis.finemapping.trust import named
from analysis.runtime.cache import cached

_RUNAWAY = 4


@dataclass(frozen=True)
class LocusSignals:
    """`variants` has columns variant, chrom, pos, z, inclusion and signal (from 1; 0 for none)."""

    variants: pd.DataFrame
    signals: tuple[Signal, ...]
    alerts: tuple[str, ...]
    notes: tuple[str, ...]


def find_signals(
    locus: Locus, threshold: float = 0.95, ties: Ties = "together", effects: int = 10, *, repair: bool = True
) -> LocusSignals:
    """SuSiE makes signals out of any mismatch, so `repair` turns likely flips and leaves out suspects."""
    found = load_evidence(locus)
    ld, z, variants = found.needed_ld("SuSiE"), found.z.copy(), found.variants
    misfit, names, notes, alerts = check_fit(z, ld), variants["variant"].tolist(), list(found.notes), []
    if repair and len(misfit.flips):
        z[misfit.flips] *= -1
        notes.append(f"Signs reversed, as likely flips: {named(names, misfit.flips)}.")
    if repair and len(misfit.suspects):
        notes.append(
            f"{len(misfit.suspects):,} left out, as not fitting LD: {named(names, misfit.suspects)}."
        )
        kept = np.setdiff1d(np.arange(len(z)), misfit.suspects)
        ld, z, variants = ld[np.ix_(kept, kept)], z[kept], variants.iloc[kept].reset_index(drop=True)
    fit = cached(("susie", locus.key(), effects, repair), lambda: susie(z, ld, found.n, effects=effects))
    if not fit.converged or (fit.prior_variance > _RUNAWAY * np.max(z**2)).any():
        alerts.append(
            "The fit ran away, with large effects that cancel each other, as it does when LD is not the "
            "GWAS's own. Do not rely on these sets."
        )
    elif len(misfit.suspects) or (len(misfit.flips) and not repair):
        alerts.append("The z-scores and LD disagree here, so any set after the first may be an artefact.")
    if found.mass_left_out > 0.05:
        alerts.append(
            f"Variants without LD hold {found.mass_left_out:.0%} of the lead signal, and are left out."
        )
    signals = susie_signals(fit, ld, threshold, ties)
    diffuse = np.delete(fit.posterior, [signal.effect for signal in signals], axis=0)
    if (floor := np.median(diffuse.sum(axis=0))) > 0.02:
        notes.append(f"Effects too faint to give a set add about {floor:.2f} to every variant's probability.")
    numbers = np.zeros(len(z), int)
    for number, signal in reversed(list(enumerate(signals, 1))):
        numbers[signal.members] = number
    table = variants[["variant", "chrom", "pos"]].assign(z=z, inclusion=fit.inclusion, signal=numbers)
    return LocusSignals(table, tuple(signals), tuple(alerts), tuple(notes))


def signal_table(found: LocusSignals) -> pd.DataFrame:
    names = found.variants["variant"]
    rows = [
        (
            number,
            names.iloc[s.members[0]],
            len(s.members),
            s.claimed_coverage,
            s.purity,
            s.log_bayes_factor / np.log(10),
            ", ".join(names.iloc[s.members]),
        )
        for number, s in enumerate(found.signals, 1)
    ]
    return pd.DataFrame(
        rows, columns=["signal", "lead", "set_size", "claimed_coverage", "purity", "log10_bf", "set"]
    )
