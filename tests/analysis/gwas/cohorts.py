"""Simulated cohorts, written as the files that users have."""

import numpy as np
import pandas as pd

from analysis.gwas.cohort import Cohort
from analysis.readers.genotypes.packing import pack
from analysis.readers.source import Kind
from analysis.study.study import open_study


def names(people):
    return [f"s{i}" for i in range(people)]


def write_bed(folder, counts, parents=None, chromosomes=5, name="cohort"):
    """`counts` is variants by people, with -1 for a missing call."""
    variants, ids = len(counts), names(counts.shape[1])
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.bed").write_bytes(bytes([0x6C, 0x1B, 1]) + pack(counts).tobytes())
    each = -(-variants // chromosomes)
    lines = (
        f"{j // each + 1}\tv{j}\t0\t{j % each * (45_000_000 // each) + 1}\tA\tG\n" for j in range(variants)
    )
    (folder / f"{name}.bim").write_text("".join(lines))
    known = parents or {}
    rows = (
        f"0 {own} {' '.join(ids[p] for p in known[i]) if i in known else '0 0'} {1 + i % 2} -9\n"
        for i, own in enumerate(ids)
    )
    (folder / f"{name}.fam").write_text("".join(rows))
    return folder / f"{name}.bed"


def write_traits(folder, **columns):
    frame = pd.DataFrame(columns)
    frame.insert(0, "IID", names(len(frame)))
    frame.sample(frac=1, random_state=0).to_csv(folder / "traits.tsv", sep="\t", index=False, na_rep="NA")
    return folder / "traits.tsv"


def cohort_in(folder, trait, *covariates):
    study = open_study(folder)
    return Cohort(study, study.only(Kind.GENOTYPES), trait, covariates)


def drifted(rng, variants, groups, fst):
    base = rng.uniform(0.2, 0.8, (variants, 1))
    return rng.beta(base * (1 / fst - 1), (1 - base) * (1 / fst - 1), (variants, groups))


def offspring(rng, fathers, mothers):
    return (rng.binomial(1, fathers / 2) + rng.binomial(1, mothers / 2)).astype(np.int8)


def admixed(rng, variants, share, ancestries=2, stretch=10):
    """Alleles and ancestries by variant and haplotype. `share` is of ancestry 0; the rest are equal."""
    shape = (-(-variants // stretch), 2 * len(share))
    others = rng.integers(1, ancestries, shape, dtype=np.int8)
    ancestry = (others * (rng.random(shape) > share.repeat(2))).repeat(stretch, axis=0)[:variants]
    frequency = np.take_along_axis(
        drifted(rng, variants, ancestries, 0.1).astype(np.float32), ancestry, axis=1
    )
    return (rng.random(frequency.shape, np.float32) < frequency).astype(np.int8), ancestry


def write_admixed(folder, alleles, ancestry, labels=("AFR", "EUR", "EAS"), stretch=10):
    """A phased VCF of chromosome 1, and an RFMix msp file that lists people in the opposite order."""
    ids, step = names(alleles.shape[1] // 2), 2_000
    folder.mkdir(exist_ok=True)
    with (folder / "cohort.vcf").open("wb") as vcf:
        columns = "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *ids])
        genotype = '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'
        vcf.write(f"##fileformat=VCFv4.2\n##contig=<ID=1>\n{genotype}\n{columns}\n".encode())
        text = np.frombuffer(b"\t0|0" * len(ids), np.uint8).copy()
        for j, row in enumerate(alleles):
            text[1::2] = np.where(row < 0, ord("."), row + ord("0"))
            vcf.write(f"1\t{(j + 1) * step}\tv{j}\tG\tA\t.\t.\t.\tGT".encode() + text.tobytes() + b"\n")
    windows = pd.DataFrame(ancestry[::stretch], columns=[f"{own}.{side}" for own in ids for side in (0, 1)])
    start = (windows.index * stretch + 1) * step
    end = start + stretch * step
    places = {
        "#chm": 1,
        "spos": start,
        "epos": end,
        "sgpos": start / 1e6,
        "egpos": end / 1e6,
        "n snps": stretch,
    }
    order = [f"{own}.{side}" for own in ids[::-1] for side in (0, 1)]
    codes = "\t".join(f"{label}={code}" for code, label in enumerate(labels[: ancestry.max() + 1]))
    table = pd.DataFrame(places).join(windows[order]).to_csv(sep="\t", index=False)
    (folder / "cohort.msp.tsv").write_text(f"#Subpopulation order/codes: {codes}\n{table}")
    return folder / "cohort.vcf", folder / "cohort.msp.tsv"
