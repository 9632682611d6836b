"""Files that are named rather than opened: parts of another file, and things that no page uses."""

import re
from pathlib import Path

from analysis.readers.head import Head
from analysis.readers.names import normalise
from analysis.readers.source import Kind, Source, plain_name

_COMPANIONS = {
    ".bim": "variants of a PLINK .bed file",
    ".pvar": "variants of a PLINK .pgen or a .lanc file",
    ".tbi .csi .gzi .pgi .bgi .bai .crai .fai": "index of another file",
    ".l2.m .l2.m_5_50": "variant counts of an LD score file",
    "ind2pop ind2pop.txt": "labels for the rows of a .Q file",
    "evaluation_sample_sets.csv": "samples of the PGS Catalog's performance metrics",
    ".het .ibc .hwe .hardy .imiss .lmiss .smiss .vmiss .frq .afreq .sexcheck .genome .kin0 .prune.in"
    " .prune.out .clumped .clumps .mismatch": "quality-control output of PLINK or PRSice",
    "pve.txt": "flashpca's shares of variance",
    ".log .nosex": "log of another tool",
    ".md5 .sha256 md5sum.txt": "checksums of other files",
    "-meta.yaml .tbl.info": "description of a summary statistics file",
    "study.toml": "settings of a study",
}
_UNSUPPORTED = {
    ".md .rst .pdf .doc .docx .odt .rtf .ppt .pptx .tex .html .htm": "document",
    ".png .jpg .jpeg .gif .svg .tif .tiff .eps .ps .webp": "image",
    ".py .r .rmd .qmd .ipynb .sh .pl .jl .nf .smk .wdl .sbatch .slurm": "script",
    ".json .yaml .yml .toml .ini .cfg .xml": "settings or metadata",
    ".zip .tar .tgz .7z .rar": "archive: unpack it first",
    ".xls .ods .numbers": "spreadsheet: save it as .xlsx or CSV",
    ".rds .rda .rdata": "R data: export the table with write.csv",
    ".parquet .feather .npy .npz .pkl .pickle .h5 .hdf5 .mat .dta .sav .sas7bdat": (
        "another program's data: export the table as CSV"
    ),
    ".bgen": "BGEN genotypes: convert with plink2 --bgen --make-pgen",
    ".gen .haps .hap .legend": "Oxford genotypes: convert with plink2 --make-pgen",
    ".tped": "PLINK text genotypes: convert with plink --tfile --make-bed",
    ".gds": "GDS genotypes: export as VCF with SeqArray",
    ".bref3": "Beagle reference: convert to VCF with unbref3",
    ".geno .eigenstratgeno": "EIGENSTRAT genotypes: convert to PLINK with convertf",
    ".bam .cram .sam .fastq .fq": "sequence reads: call genotypes first",
    ".fa .fasta .2bit .chain .gtf .gff .gff3": "reference sequence or annotation",
    ".ld.bin .vcor1.bin .bcor": "binary LD matrix: write it as text, with plink --r square",
    ".grm.bin .grm.n.bin .grm.id": "relationship matrix",
    ".dosage.txt .hapcount.txt": "genotype counts as text: open the VCF and tracts that they came from",
    ".model": "model fitted by another tool",
}
_DOCUMENT = re.compile(r"(readme|licen[cs]e|copying|changelog|makefile)(\.txt)?")
_STAIN = re.compile(r"gneg|gpos\d*|acen|gvar|stalk")
VARIANT_LIST = "list of variants or regions, for the QQ page"
LIST_NAME = re.compile(r"loci|known|null|marker|neutral|snps|snplist|regions|exclude|prune", re.IGNORECASE)
_LIST_ENTRY = re.compile(r"rs\d+|(chr)?(\d+|[xy]):\d.*", re.IGNORECASE)
_LIST_COLUMNS = 4


def recognise(path: Path) -> Source | None:
    """What a file is, where its name is enough to tell that it is not to be opened."""
    name = plain_name(path).lower()
    for kind, table in ((Kind.COMPANION, _COMPANIONS), (Kind.UNSUPPORTED, _UNSUPPORTED)):
        for endings, description in table.items():
            if name.endswith(tuple(endings.split())):
                return Source(path, kind, description)
    if _DOCUMENT.fullmatch(name):
        return Source(path, Kind.UNSUPPORTED, "document")
    # A .ped file without a .map is a pedigree, which is a sample table.
    if path.suffix == ".ped" and path.with_suffix(".map").is_file():
        return Source(path, Kind.UNSUPPORTED, "PLINK text genotypes: convert with plink --file --make-bed")
    return None


def recognise_unsupported(head: Head) -> Source | None:
    """A table that no reader opens, but that is known by its columns."""
    if description := _describe(head):
        return Source(head.path, Kind.UNSUPPORTED, description)
    return Source(head.path, Kind.COMPANION, VARIANT_LIST) if _is_variant_list(head) else None


def _is_variant_list(head: Head) -> bool:
    """A wider table may be results with unusual headings, whose error should be seen."""
    if len(head.names) == 1 and head.rows and all(_LIST_ENTRY.fullmatch(row[0]) for row in head.rows):
        return True
    return len(head.names) <= _LIST_COLUMNS and bool(LIST_NAME.search(head.path.name))


def _describe(head: Head) -> str | None:
    names = [normalise(name) for name in head.names[:12]]
    name = plain_name(head.path).lower()
    if len(names) == 5 and head.rows and all(_STAIN.fullmatch(row[4]) for row in head.rows):
        return "UCSC cytobands"
    if names[:8] == ["chrom", "pos", "id", "ref", "alt", "qual", "filter", "info"] and len(names) < 10:
        return "VCF without genotypes"
    if re.search(r"\.\d+\.p$", name):
        return "ADMIXTURE allele frequencies: open the .Q file"
    return None
