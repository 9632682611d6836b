"""The layout of a study's folder, and the `study.toml` that describes it."""

from collections.abc import Iterator
from pathlib import Path

import tomli_w

from analysis.runtime.progress import report_progress
from analysis.simulation.design import BUILD, Cohort, Design
from analysis.simulation.findings import Findings
from analysis.simulation.sample import Sample
from analysis.simulation.streams import stream
from analysis.simulation.writers.consortium import write_consortium
from analysis.simulation.writers.files import write_text
from analysis.simulation.writers.genomes import write_annotations, write_map, write_tracts, write_vcf
from analysis.simulation.writers.ld_scores import write_founder_scores, write_pool_scores
from analysis.simulation.writers.loci import write_locus
from analysis.simulation.writers.people import write_components, write_phenotypes, write_samples
from analysis.simulation.writers.scores import write_score
from analysis.simulation.writers.sumstats import write_sumstats
from analysis.simulation.writers.truth import write_truth

Facts = dict[str, str | int]


def write_study(out: Path, sample: Sample, findings: Findings, design: Design, seed: int) -> None:
    write_vcf(out / "genotypes" / "demo.vcf.gz", sample)
    report_progress("Writing results", 0)
    write_map(out / "genotypes" / "demo.map", sample.maps)
    write_annotations(out / "genotypes" / "demo.annot.gz", sample.variants)
    write_tracts(out / "local_ancestry" / "admixed.bp.gz", sample)
    write_samples(out / "samples.tsv", sample.people)
    write_phenotypes(
        out / "phenotypes.tsv", sample.people, findings.phenotypes, design, stream(seed, "missing")
    )
    write_components(out / "pca" / "demo", sample.people, findings.components)
    write_truth(out / "truth", sample, findings, design, seed)

    report_progress("Writing results", 0.5)
    settings = {"version": 1, "title": "Demo study", "simulated": True, "build": BUILD, "ignore": ["truth/*"]}
    settings |= write_consortium(out, sample, seed)
    # One table at a time, because tomli_w would fold short ones into a single inline array.
    tables = (
        "\n[[file]]\n" + tomli_w.dumps({"path": path.relative_to(out).as_posix(), **facts})
        for path, facts in _write_results(out, sample, findings, design)
    )
    write_text(out / "study.toml", [tomli_w.dumps(settings), *tables])
    report_progress("Writing results", 1)


def _write_results(
    out: Path, sample: Sample, findings: Findings, design: Design
) -> Iterator[tuple[Path, Facts]]:
    """Write the files that `study.toml` lists, in the order that pages offer them."""
    for name, results in (("with", findings.with_pcs), ("without", findings.without_pcs)):
        path = write_sumstats(out / "gwas" / f"study_{name}_pcs", "plink2", sample.variants, results)
        yield path, {"label": f"All groups, {name} PCs", "cohort": "study", "trait": design.traits[0].name}
    for cohort, results in findings.cohorts.items():
        path = write_sumstats(out / "gwas" / cohort.name, cohort.layout, sample.variants, results)
        kind = "case-control" if cohort.cases else "biobank"
        yield path, {"label": f"{cohort.ancestry} {kind}", **_facts(cohort)}
    for cohort, weights in findings.weights.items():
        path = write_score(out / "scores", cohort, weights, sample)
        label = f"{cohort.ancestry}-trained, {cohort.trait}"
        yield path, {"label": label, "group": cohort.ancestry, "trait": cohort.trait}
    for locus in design.loci:
        for cohort, results in findings.cohorts.items():
            if cohort.cases:
                path = write_locus(out / "loci", locus, cohort, results, sample)
                name = locus.name.capitalize().replace("_ld", " LD")
                yield path, {"label": f"{name}, {cohort.ancestry}", **_facts(cohort)}
    for cohort, results in findings.polygenic.items():
        path = write_sumstats(out / "gwas" / cohort.name, cohort.layout, sample.variants, results)
        yield path, {"label": f"{cohort.ancestry} {cohort.trait}", **_facts(cohort)}
    for ancestry in design.pooled_ancestries:
        yield write_pool_scores(out / "ld_scores", sample, ancestry), {"label": ancestry, "group": ancestry}
    path = write_founder_scores(out / "ld_scores", sample, findings.components.vectors)
    yield path, {"label": "All groups, given PCs", "cohort": "study"}


def _facts(cohort: Cohort) -> Facts:
    counts = {"cases": cohort.cases, "controls": cohort.size - cohort.cases} if cohort.cases else {}
    return {"cohort": cohort.name, "group": cohort.ancestry, "trait": cohort.trait, **counts}
