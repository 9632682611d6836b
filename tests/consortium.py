"""Small consortia with independent variants, whose files a test can spoil."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr

from analysis.review.study_review import review_of
from analysis.study.study import open_study

GROUPS = ("EUR", "AFR", "EAS")


class Consortium:
    """Frequencies follow Balding and Nichols' model with an Fst of 0.1, and 40 variants are causal."""

    def __init__(self, folder, seed=1, variants=3_000, binary=True):
        self.folder, self.binary, self.rows, self.rng = folder, binary, [], np.random.default_rng(seed)
        rng, ancestral = self.rng, self.rng.uniform(0.1, 0.9, variants)
        self.frequencies = {g: rng.beta(9 * ancestral, 9 * (1 - ancestral)).clip(0.02, 0.98) for g in GROUPS}
        self.effects = np.zeros(variants)
        self.effects[rng.choice(variants, 40, replace=False)] = rng.choice([-0.1, 0.1], 40)
        place, each = np.arange(variants), -(-variants // 22)
        alleles = np.array([["A", "G"], ["C", "T"], ["A", "C"], ["G", "T"], ["A", "T"]])[place % 5]
        self.variants = pd.DataFrame(
            {
                "CHR": place // each + 1,
                "BP": (place % each + 1) * (130_000_000 // each),
                "SNP": [f"rs{number + 1}" for number in place],
                "A1": alleles[:, 0],
                "A2": alleles[:, 1],
            }
        )

    def draw(self, group, size=10_000):
        """Half of a binary trait's people are cases."""
        frequency = self.rng.binomial(2 * size, self.frequencies[group]) / (2 * size)
        se = (2 if self.binary else 1) / np.sqrt(2 * frequency * (1 - frequency) * size)
        beta = self.effects + se * self.rng.standard_normal(len(se))
        return with_p(self.variants.assign(EAF=frequency, BETA=beta, SE=se, N=size))

    def add(self, cohort, group="EUR", table=None, size=10_000, **more):
        table = self.draw(group, size) if table is None else table
        file = f"{cohort}_{group}{more.get('freeze', '')}.tsv"
        table.to_csv(self.folder / file, sep="\t", index=False, float_format="%.5g")
        counts = {"cases": size // 2, "controls": size // 2} if self.binary else {}
        self.rows.append({"cohort": cohort, "group": group, "file": file, **counts, **more})
        return table

    def clean(self, count=3, groups=GROUPS):
        for group in groups:
            for number in range(count):
                self.add(f"clean{number}", group, size=6_000 * (number + 1))
        return self

    def study(self, settings=""):
        pd.DataFrame(self.rows).convert_dtypes().to_csv(self.folder / "cohorts.csv", index=False)
        (self.folder / "study.toml").write_text(f'cohorts = "cohorts.csv"\n{settings}')
        return open_study(self.folder)

    def review(self, settings="", freeze=None):
        return review_of(self.study(settings), "", freeze)

    def found(self, settings=""):
        return {(flag.name, flag.check.value) for flag in self.review(settings).flags}


def with_p(table):
    return table.assign(LOG10P=-(log_ndtr(-np.abs(table["BETA"] / table["SE"])) + np.log(2)) / np.log(10))
