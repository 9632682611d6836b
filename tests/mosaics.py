"""Admixed haplotypes with known ancestry, for the tests and the benchmark of painting."""

import numpy as np
import pandas as pd

from analysis.local_ancestry.lookup import AncestryLookup
from analysis.study.study import study_of

STEP_BP = 100_000


def read(kind, path):
    return study_of({kind: [path]}).only(kind).dataset()


def pulse(cm, proportions, generations, people, rng):
    """Ancestries shaped (positions, haplotypes), and the row at which each was last redrawn."""
    shape = (len(cm), 2 * people)
    redrawn = rng.random(shape) < -np.expm1(-generations / 100 * np.diff(cm, prepend=-np.inf))[:, None]
    latest = np.maximum.accumulate(redrawn * np.arange(len(cm))[:, None])
    drawn = np.zeros(shape, np.int8)
    drawn[redrawn] = rng.choice(len(proportions), redrawn.sum(), p=proportions)
    return np.take_along_axis(drawn, latest, 0), latest


def mosaics(donors, cm, proportions, generations, people, rng):
    """Alleles and their true ancestries. `donors` has each ancestry's haplotypes."""
    truth, latest = pulse(cm, proportions, generations, people, rng)
    sizes = np.array([source.shape[1] for source in donors])
    choice = np.take_along_axis(rng.random(truth.shape), latest, 0) * sizes[truth]
    return np.take_along_axis(
        np.hstack(donors), (sizes.cumsum() - sizes)[truth] + choice.astype(int), 1
    ), truth


def switched(values, crossed):
    pairs = values.reshape(*crossed.shape, 2)
    return np.where(crossed[..., None], pairs[..., ::-1], pairs).reshape(values.shape)


def with_visible_switches_undone(truth, crossed):
    """The most that repair can do: switches between haplotypes of one ancestry stay."""
    hidden = np.diff(crossed, axis=0, prepend=False) & (truth[:, ::2] == truth[:, 1::2])
    return switched(truth, np.logical_xor.accumulate(hidden))


def calls_at(tracts, samples, pos, chrom=1):
    return AncestryLookup(tracts, samples).at(np.full(len(pos), chrom), pos)


def restored(calls, truth):
    """The share of calls right, taking the better order of each person's haplotypes."""
    calls, truth = (values.reshape(len(truth), -1, 2) for values in (calls, truth))
    return np.maximum(*((own == truth).mean(axis=(0, 2)) for own in (calls, calls[..., ::-1]))).mean()


def write_vcf(path, samples, pos, alleles, chrom=1, letters=("A", "G"), separator="|"):
    """`chrom` is one name, or one per variant. An allele of -1 is missing, and of -2 absent."""
    text = np.empty((*alleles.shape, 2), np.uint8)
    text[:, ::2, 0], text[:, 1::2, 0] = ord("\t"), ord(separator)
    text[..., 1] = np.frombuffer(b"01..", np.uint8)[alleles]
    text[alleles == -2] = 0
    names = np.broadcast_to(chrom, len(pos))
    lines = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name}>" for name in dict.fromkeys(names.tolist())),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *samples]),
    ]
    for name, place, row in zip(names, pos, text, strict=True):
        calls = row.tobytes().replace(b"\0", b"").decode()
        lines.append(f"{name}\t{place}\t.\t{letters[0]}\t{letters[1]}\t.\tPASS\t.\tGT{calls}")
    path.write_text("\n".join(lines) + "\n")
    return path


def write_map(path, pos, cm, chrom=1):
    pd.DataFrame({"chrom": chrom, "id": ".", "cm": cm, "pos": pos}).to_csv(
        path, sep="\t", header=False, index=False
    )
    return path


def write_tracts(path, chromosomes, names, samples=None):
    """Each chromosome's codes are a row per `STEP_BP`, at 1 cM per Mb. A code of -1 is left out."""
    tables = []
    for chrom, codes in enumerate(chromosomes, 1):
        column, first = np.nonzero(np.diff(codes, axis=0, prepend=-2).T)
        beyond = np.where(np.roll(first, -1) == 0, len(codes), np.roll(first, -1))
        ids = np.array(samples or [f"P{i}" for i in range(codes.shape[1] // 2)])
        table = {"sample": ids[column // 2], "haplotype": column % 2, "chrom": chrom}
        table |= {
            "start": first * STEP_BP + 1,
            "end": beyond * STEP_BP,
            "start_cm": first / 10,
            "end_cm": beyond / 10,
        }
        called = codes[first, column]
        tables.append(pd.DataFrame(table).assign(ancestry=np.array(names)[called])[called >= 0])
    pd.concat(tables).to_csv(path, sep="\t", index=False)
    return path
