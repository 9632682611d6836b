"""Genotypes in independent blocks of LD, and GWAS results with known truth."""

import numpy as np
import pandas as pd

from analysis.heritability.from_files import panel_at
from analysis.heritability.study_panels import StudyPanel
from analysis.heritability.window import Window
from analysis.readers.genotypes.packing import pack

BLOCK, SPACING = 20, 1_000
WINDOW = Window(BLOCK, "kb")


def draw_dosages(rng, people, variants, frequency=None):
    """Each block has its own strength of LD, between none and nearly complete."""
    strength = np.repeat(rng.uniform(0, 0.99, variants // BLOCK), BLOCK)[:, None]
    shape = (variants, 2 * people)
    shared = np.repeat(rng.random((variants // BLOCK, 2 * people), np.float32), BLOCK, axis=0)
    ranks = np.where(rng.random(shape, np.float32) < strength, shared, rng.random(shape, np.float32))
    alleles = ranks < (0.03 + 0.47 * rng.random((variants, 1)) ** 2 if frequency is None else frequency)
    return alleles[:, ::2].astype(np.int8) + alleles[:, 1::2]


def variants_of(count):
    rows = np.arange(count)
    return pd.DataFrame({"CHR": 1, "SNP": [f"v{row}" for row in rows], "BP": (rows + 1) * SPACING})


def write_bed(stem, dosages, variants=None):
    variants = variants_of(len(dosages)) if variants is None else variants
    table = variants.assign(CM=0, A1=variants.get("A1", "A"), A2=variants.get("A2", "G"))
    table[["CHR", "SNP", "CM", "BP", "A1", "A2"]].to_csv(
        stem.with_suffix(".bim"), sep="\t", header=False, index=False
    )
    stem.with_suffix(".fam").write_text("".join(f"p{i} p{i} 0 0 0 -9\n" for i in range(dosages.shape[1])))
    stem.with_suffix(".bed").write_bytes(b"\x6c\x1b\x01" + pack(dosages).tobytes())
    return stem.with_suffix(".bed")


def panel_of(stem, dosages, variants=None, window=WINDOW, pcs=0):
    return StudyPanel(*panel_at(write_bed(stem, dosages, variants), window=window, pcs=pcs))


def unit(dosages):
    centred = dosages - dosages.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def shares(dosages, alpha):
    frequency = dosages.mean(axis=1) / 2
    values = (2 * frequency * (1 - frequency)) ** (1 + alpha)
    return values / values.sum()


def block_ld(dosages):
    rows = unit(dosages).reshape(-1, BLOCK, dosages.shape[1])
    return rows @ rows.transpose(0, 2, 1)


def draw_z(rng, ld, effects, size):
    """z ~ N(√N R b, R) in each block."""
    noise = np.linalg.cholesky(ld + 1e-9 * np.eye(BLOCK)) @ rng.standard_normal((len(ld), BLOCK, 1))
    return (np.sqrt(size) * ld @ effects.reshape(-1, BLOCK, 1) + noise).ravel()


def write_results(path, z, size, **columns):
    table = variants_of(len(z)).assign(A1="A", A2="G", Z=z, N=size).assign(**columns)
    table.dropna(axis=1, how="all").to_csv(path, sep="\t", index=False)
    return path
