"""Running analyses into a folder of summary statistics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from analysis.arrays import Bools
from analysis.association.inflation import GENOME_WIDE_NEGLOG10P
from analysis.errors import InputError
from analysis.genome import X
from analysis.gwas.cohort import Cohort
from analysis.gwas.methods import applicable, scan_by, scan_by_ancestry, scans_within_groups, tested_variants
from analysis.gwas.ordinary import inflation_of
from analysis.gwas.scan import Scan
from analysis.gwas.settings import TITLES, Method, Settings
from analysis.gwas.tables import ancestry_table, sumstats_table
from analysis.study.inputs import Input
from analysis.writing import file_names, output_paths, together, write_tsv

MAIN_FILE = "sumstats.tsv.gz"


@dataclass
class Export:
    """What was written: a record for each result set, and the notes on them."""

    cohort: Cohort
    folder: Path
    results: list[dict[str, object]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def paths(self, names: Iterable[str], folder: str = "") -> list[Path]:
        return output_paths(self.folder / folder, names, [file.path for file in self.cohort.study.files])

    def account_for(self, first: Scan, used: Bools, settings: Settings) -> None:
        """Fails if the first scan has no result among the `used` variants."""
        inflation_of(first.table["neglog10p"].to_numpy(), self.cohort.genotypes.variants, used)
        if not used.all():
            self.notes.append(
                f"Variants rarer than {settings.least_frequency:g}, left out: {(~used).sum():,}."
            )
        if (self.cohort.genotypes.variants["chrom"] == X).any():
            self.notes.append("On X, a male's allele counts twice. Give sex as a covariate.")

    def record(self, path: Path, scan: Scan, used: Bools) -> None:
        neglog10p = scan.table["neglog10p"].to_numpy()
        tested = used & ~np.isnan(neglog10p)
        found = inflation_of(neglog10p, self.cohort.genotypes.variants, used) if tested.any() else None
        self.results.append(
            {
                "file": path.relative_to(self.folder).as_posix(),
                "test": scan.test,
                "people": scan.people,
                "variants": int(tested.sum()),
                "no_result": int(used.sum() - tested.sum()),
                "lambda_gc": found.lambda_gc if found and found.is_meaningful else np.nan,
                "hits": int((neglog10p[tested] > GENOME_WIDE_NEGLOG10P).sum()),
            }
        )
        self.notes += scan.notes

    def finished(self) -> "Export":
        """An earlier run's results could be mistaken for this one's, but are not ours to delete."""
        present = [*self.folder.glob("*.tsv.gz"), *self.folder.glob("groups/*.tsv.gz")]
        names = {path.relative_to(self.folder).as_posix() for path in present}
        if others := sorted(names - {str(result["file"]) for result in self.results}):
            self.notes.append(f"Also in {self.folder}, but not from this run: {', '.join(others)}.")
        return self

    def write(self, path: Path, scan: Scan, used: Bools) -> None:
        self.record(path, scan, used)
        if self.results[-1]["variants"]:
            write_tsv(path, sumstats_table(scan, self.cohort.genotypes.variants, used))
        else:
            self.notes.append(f"{path.name} is not written, because no variant has a result.")


@together()
def export_methods(cohort: Cohort, methods: Sequence[Method], settings: Settings, folder: Path) -> Export:
    """One method writes `sumstats.tsv.gz`; several write a file each. Only the first must succeed.

    Each group's own results go in the subfolder `groups`.
    """
    export = Export(cohort, folder)
    paths = export.paths([f"{method}.tsv.gz" for method in methods] if len(methods) > 1 else [MAIN_FILE])
    used, (first, *others) = tested_variants(cohort, settings), applicable(cohort, methods)
    export.account_for(scan_by(first, cohort, settings), used, settings)
    for method, path in zip(methods, paths, strict=True):
        try:
            if method not in (first, *others):
                raise InputError("Outside the trios, there is nobody to compare.")
            scan = scan_by(method, cohort, settings)
        except InputError as error:
            export.notes.append(f"{TITLES[method]} was not run. {error}")
            continue
        export.write(path, scan, used)
        if method is Method.GROUPS:
            scans = scans_within_groups(cohort, settings).scans
            for own, place in zip(
                scans.values(), export.paths(file_names(scans).values(), "groups"), strict=True
            ):
                export.write(place, own, own.common(settings.least_frequency))
    return export.finished()


@together()
def export_by_ancestry(cohort: Cohort, tracts: Input, settings: Settings, folder: Path) -> Export:
    """`sumstats.tsv.gz` has every ancestry's effects. Each overall test also has a file of its own."""
    export = Export(cohort, folder)
    names = ("joint", "heterogeneity", "admixture", "ordinary")
    main, *others = export.paths([MAIN_FILE, *(f"{name}.tsv.gz" for name in names)])
    scan = scan_by_ancestry(cohort, tracts, settings.pcs)
    used = scan.ordinary.common(settings.least_frequency)
    export.account_for(scan.ordinary, used, settings)
    export.notes += scan.notes
    write_tsv(main, ancestry_table(scan, cohort.genotypes.variants, used))
    for part in scan.by_ancestry.values():
        export.record(main, part, used)
    for name, path in zip(names, others, strict=True):
        export.write(path, getattr(scan, name), used)
    return export.finished()
