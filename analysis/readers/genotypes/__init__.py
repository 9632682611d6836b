"""Genotypes from PLINK bed and pgen, VCF and BCF files, behind one block-wise interface."""

from analysis.readers.genotypes.dataset import Genotypes, read
from analysis.readers.genotypes.formats import recognise, recognise_binary

__all__ = ["Genotypes", "read", "recognise", "recognise_binary"]
