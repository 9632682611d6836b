"""What painting and repair write: a folder that opens as a study."""

import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.genome import check_one_build
from analysis.local_ancestry.exports import (
    RepairedCohort,
    encoded,
    msp_lines,
    named_chromosomes,
    unknown_columns,
)
from analysis.readers.genotypes import Genotypes
from analysis.readers.read_ahead import map_ahead
from analysis.readers.tracts import AnyTracts, TractBlocks
from analysis.readers.tracts.shelf import Frames, with_progress
from analysis.study.inputs import Input
from analysis.study.result_folders import any_simulated, describe_results
from analysis.writing import output_paths, replacing, together, tsv_bytes

TABLES = ("tracts.tsv", "tracts_repaired.tsv", "switches.tsv")
MODEL, EXPORTS = "model.json", "export"


def write_tables(
    paths: Sequence[Path],
    called: TractBlocks,
    repaired: TractBlocks,
    switches: Frames,
    inputs: Iterable[Path],
) -> None:
    """`paths` are those of `TABLES`."""
    simulated = any_simulated(inputs)
    ignored = [TABLES[2], MODEL, f"{EXPORTS}/*"]
    with together():
        if repaired.frames is called.frames:
            _write_table(called.frames, *paths[:2])
        else:
            _write_table(called.frames, paths[0])
            _write_table(repaired.frames, paths[1])
        _write_table(switches, paths[2])
        describe_results(
            paths[0].parent, "paint or repair", ignored, simulated=simulated, build=called.account.build
        )


def _write_table(frames: Frames, *paths: Path) -> None:
    unknown = unknown_columns(frames)

    def text(block: tuple[int, pd.DataFrame]) -> bytes:
        rounded = named_chromosomes(block[1], unknown).round({"start_cm": 4, "end_cm": 4, "confidence": 4})
        return tsv_bytes(rounded, header=block[0] == 0)

    with ExitStack() as stack:
        files = [stack.enter_context(replacing(path)) for path in paths]
        for piece in map_ahead(text, enumerate(with_progress(f"Writing {paths[0].name}", frames))):
            for file in files:
                file.write(piece)


def repaired_cohort(item: Input, repaired: AnyTracts, switches: Frames) -> RepairedCohort:
    """With chromosomes named as in `item`, a VCF's "chr" included."""
    genotypes, head = item.read(Genotypes), item.sources[0].head
    check_one_build(genotypes=genotypes.account.build, tracts=repaired.account.build)
    prefix = "chr" if head and head.rows and head.rows[0][0].startswith("chr") else ""
    cohort = RepairedCohort(genotypes, repaired, switches, prefix)
    if not len(cohort.people) or not genotypes.variants["chrom"].isin(cohort.painted).any():
        raise InputError(
            "The genotypes and the tracts share no person, or no chromosome. Check the IDs and files."
        )
    return cohort


def exported_files(
    wanted: Collection[str], called: AnyTracts, repaired: AnyTracts, cohort: RepairedCohort | None
) -> dict[str, Iterator[bytes]]:
    """The files for "msp", "vcf" and "parts", each made only when it is read. The last two need a cohort."""
    files: dict[str, Iterator[bytes]] = {}
    if "msp" in wanted:
        variants = cohort.genotypes.variants if cohort else None
        files |= {
            "called.msp.tsv": msp_lines(called, variants),
            "repaired.msp.tsv": msp_lines(repaired, variants),
        }
    if cohort and "vcf" in wanted:
        files["repaired.vcf.gz"] = cohort.vcf()
    if cohort and "parts" in wanted:
        for code, ancestry in enumerate(repaired.ancestries):
            name = f"anc{code}." + re.sub(r"\W", "_", ancestry)[:50]
            files[f"{name}.vcf.gz"] = cohort.vcf(ancestry)
            files[f"{name}.dosage.txt.gz"] = cohort.dosages(ancestry)
            files[f"{name}.hapcount.txt.gz"] = cohort.haplotype_counts(ancestry)
    return files


def write_exports(out: Path, files: Mapping[str, Iterator[bytes]], inputs: Iterable[Path]) -> None:
    if files:
        for path, content in zip(output_paths(out / EXPORTS, files, inputs), files.values(), strict=True):
            with replacing(path, as_is=True) as file:
                file.writelines(encoded(path.name, content))


def zipped(files: Mapping[str, Iterator[bytes]]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files.items():
            archive.writestr(name, b"".join(encoded(name, pieces)))
    return content.getvalue()
