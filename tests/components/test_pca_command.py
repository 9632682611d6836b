import numpy as np
import pandas as pd
import pytest

from analysis.study.study import open_study
from components.pages.pca import PAGE
from components.spec.page import Visit
from tests.planted import populations, write_bed, write_columns


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pca")
    counts, group = populations(np.random.default_rng(2), [60, 60, 60], 2500, 0.1)
    labels = np.array(["NOR", "SOU", "WES"])[group]
    write_bed(folder / "study.bed", counts[:, ::2])
    write_bed(folder / "panel.bed", counts[:, 1::2], prefix="REF00")
    write_columns(folder / "samples.tsv", home=labels[::2])
    (folder / "labels.txt").write_text("".join(f"REF00{i} {label}\n" for i, label in enumerate(labels[1::2])))
    return folder


def test_everything_is_written_and_the_folder_opens(clinal, files, tmp_path):
    panel = ["--reference", files / "panel.bed", "--labels", files / "labels.txt", "--supervised"]
    extras = ["--samples", files / "samples.tsv", "--group", "home", "--ancestries", 3, "--clusters", 3]
    clinal(
        "pca", files / "study.bed", "--components", 4, "--prune", "vif", *panel, *extras, "--out", tmp_path
    )
    truth = pd.read_csv(files / "samples.tsv", sep="\t")["home"]
    pcs, shares, mds, fst, ibs = (
        pd.read_csv(tmp_path / name, sep="\t")
        for name in ("pcs.tsv", "supervised.Q.tsv", "mds.tsv", "fst.tsv", "ibs.tsv.gz")
    )
    assert list(pcs.columns[:5]) == ["sample", "PC1", "PC2", "PC3", "PC4"]
    assert (
        pcs["most_similar"].tolist()
        == shares[["NOR", "SOU", "WES"]].idxmax(axis=1).tolist()
        == truth.tolist()
    )
    assert (mds.groupby(truth)["cluster"].nunique() == 1).all() and ibs.shape == (90, 91)
    assert fst["fst"].between(0.09, 0.11).all()

    visit = Visit(open_study(tmp_path))
    assert [(file.name, file.error) for file in visit.study.files if not file.sources] == []
    scatter = PAGE.exhibit(PAGE.cards["pca"], visit, {})
    assert scatter.sentence.startswith(
        "90 people on PC1 and PC2, over a reference of 90. The labels in “most_similar”"
    )
    assert "corrected for shrinkage" in scatter.notes[0]
    assert PAGE.exhibit(PAGE.cards["scree"], visit, {}).sentence.startswith("2 axes stand out")
    assert "pcs.loadings.tsv" in PAGE.exhibit(PAGE.cards["loadings"], visit, {"tab": ["axes"]}).notes[0]
    assert "3 ancestries" in PAGE.exhibit(PAGE.cards["proportions"], visit, {"tab": ["ancestry"]}).sentence


def test_a_panels_labels_never_mix_with_those_of_namesakes_in_the_study(clinal, tmp_path):
    counts, group = populations(np.random.default_rng(3), [40, 40, 40], 1500, 0.2)
    labels = np.array(["A", "B", "C"])[group]
    study, panel = (
        write_bed(tmp_path / "s.bed", counts[:, ::-2]),
        write_bed(tmp_path / "r.bed", counts[:, ::2]),
    )
    known = write_columns(tmp_path / "labels.tsv", pop=labels[::2][:40])
    own = write_columns(tmp_path / "own.tsv", pop=[None] * 20 + list(labels[::-2][20:]))
    own.write_text("".join(line for line in own.read_text().splitlines(True) if "B" not in line))
    given = ["--reference", panel, "--labels", known, "--samples", own]
    clinal("pca", study, *given, "--components", 3, "--out", tmp_path / "out")
    both = pd.read_csv(tmp_path / "out/over_reference/pcs.tsv", sep="\t")
    assert both["reference_group"].value_counts().to_dict() == {"A": 20, "B": 20}


def test_a_users_own_study_file_is_left_alone(clinal, files, tmp_path):
    (tmp_path / "study.toml").write_text('title = "Mine"\n')
    clinal("pca", files / "study.bed", "--as-is", "--out", tmp_path)
    assert (tmp_path / "study.toml").read_text() == 'title = "Mine"\n'
    assert pd.read_csv(tmp_path / "steps.tsv", sep="\t")["variants"].iloc[-1] > 2490


def test_mistakes_are_explained(clinal, files, tmp_path):
    def said(*words):
        return clinal("pca", files / "study.bed", *words, "--out", tmp_path, fails=True).stderr

    assert "at least 96 people, but there are 90" in said("--components", 95)
    assert "both --reference and --labels" in said("--reference", files / "panel.bed")
    assert "give --group" in said("--label-column", "home")
    assert "Nobody in panel" in said("--reference", files / "panel.bed", "--labels", files / "samples.tsv")
