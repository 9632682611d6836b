"""Local ancestry from any caller, read into tracts."""

from collections.abc import Callable, Iterable, Sequence

from analysis.genome import UNPLACED, Build, chromosome_code
from analysis.readers.builds import mentioned_build
from analysis.readers.filenames import without_chromosome
from analysis.readers.head import read_head
from analysis.readers.source import Source, Tally
from analysis.readers.tracts import recognition
from analysis.readers.tracts.assembly import assemble
from analysis.readers.tracts.calls import Calls
from analysis.readers.tracts.file_names import bed_name, without_extensions, without_part
from analysis.readers.tracts.flare import read_flare
from analysis.readers.tracts.intervals import read_beds, read_breakpoints, read_table
from analysis.readers.tracts.lanc import read_lanc
from analysis.readers.tracts.model import AnyTracts, TractBlocks, Tracts, without_second_x
from analysis.readers.tracts.recognition import BED, NAMES, recognise
from analysis.readers.tracts.rfmix import read_msp, read_posteriors

__all__ = [
    "NAMES",
    "AnyTracts",
    "TractBlocks",
    "Tracts",
    "read",
    "read_blocks",
    "recognise",
    "set_name",
    "without_second_x",
]

_READERS: dict[str, Callable[[Source, Tally], Calls]] = {
    recognition.MSP: read_msp,
    recognition.POSTERIORS: read_posteriors,
    recognition.FLARE: read_flare,
    recognition.BREAKPOINTS: read_breakpoints,
    recognition.LANC: read_lanc,
    recognition.TABLE: read_table,
}


def read(sources: Sequence[Source]) -> Tracts:
    return read_blocks(sources).whole()


def read_blocks(sources: Sequence[Source]) -> TractBlocks:
    """One set of files in one format: a single file, or one per chromosome, person or haplotype."""
    tally = Tally()
    parts: Iterable[Calls]
    if sources[0].format == BED:
        parts = map(read_beds, [sources], [tally])
    else:
        parts = (_READERS[source.format](source, tally) for source in sources)
    return assemble(parts, {source.path: _stated_build(source) for source in sources}, tally)


def set_name(source: Source) -> str:
    """What the files of one set have in common, among those of one folder and format."""
    if source.format == BED:
        return BED
    head = source.layout
    column = head.names[0] if source.format == recognition.FLARE else source.columns.get("chrom")
    seen = set(head.cells(column)) if column else set()
    chromosome = chromosome_code(seen.pop()) if len(seen) == 1 else UNPLACED
    name = without_part(without_extensions(source.path), recognition.only_person(source))
    return without_chromosome(name, chromosome) or source.format


def _stated_build(source: Source) -> Build | None:
    # A person's ID, such as B37, says nothing of the build.
    name = bed_name(source.path).rest if source.format == BED else set_name(source)
    variants = read_head(source.companions[0]).preamble if source.companions else ()
    return mentioned_build(
        [line for line in (*source.layout.preamble, *variants) if line.startswith("#")], [name]
    )
