"""Meta-analysis of real results, against METAL's, PLINK's and GWAMA's own output."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from components.cli import app


def run(out, *arguments):
    result = CliRunner().invoke(
        app, ["meta", *map(str, arguments), "--out", str(out)], catch_exceptions=False
    )
    assert result.exit_code == 0
    return pd.read_csv(out / "meta.tsv.gz", sep="\t").set_index("variant")


def beside(ours, path, name, allele):
    """Our rows in the order of theirs, their table, and the signs that turn our effects into theirs."""
    theirs = pd.read_csv(path, sep=r"\s+").set_index(name)
    assert sorted(ours.index) == sorted(theirs.index)
    ours = ours.loc[theirs.index]
    return ours, theirs, np.where(ours["effect_allele"] == theirs[allele].str.upper(), 1, -1)


@pytest.fixture
def glucose(shared, tmp_path):
    folder = shared / "formats/sumstats/metal-glucose"
    files = [
        folder / name
        for name in ("DGI_three_regions.txt", "MAGIC_FUSION_Results.txt.gz", "magic_SARDINIA.tbl")
    ]
    ours = run(tmp_path, *files, "--sample-size", "magic_SARDINIA.tbl=4106")
    return lambda name: beside(ours, folder / name, "MarkerName", "Allele1")


@pytest.fixture
def height(shared, tmp_path):
    folder = shared / "formats/sumstats/cross-ancestry"
    ours = run(tmp_path, *sorted(folder.glob("yengo_*")))
    return lambda name, *columns: beside(ours, folder / name, *columns)


def test_metal_inverse_variance(glucose):
    ours, metal, sign = glucose("METAANALYSIS1_stderr.TBL")
    np.testing.assert_allclose(sign * ours["beta"], metal["Effect"], atol=1e-7, rtol=2e-7)
    np.testing.assert_allclose(ours["se"], metal["StdErr"], rtol=3e-7)
    np.testing.assert_allclose(10 ** -ours["neglog10p"], metal["P-value"], rtol=6e-4)
    turned = ours["direction"].str.translate(str.maketrans("+-", "-+"))
    assert list(np.where(sign > 0, ours["direction"], turned)) == list(metal["Direction"])


def test_metal_sample_size(glucose):
    ours, metal, sign = glucose("METAANALYSIS1_samplesize_het.TBL")
    np.testing.assert_array_equal(ours["n"], metal["Weight"])
    np.testing.assert_allclose(sign * ours["z_sample_size"], metal["Zscore"], atol=5.1e-4)
    np.testing.assert_allclose(ours["q_sample_size"].fillna(0), metal["HetChiSq"], atol=5.2e-4)


def test_plink_random_effects(height):
    ours, plink, sign = height("height_eur_eas.meta", "SNP", "A1")
    both = (plink["N"] == 2).to_numpy()
    ours, plink = ours[both], plink[both]
    assert len(ours) == 883
    np.testing.assert_allclose(sign[both] * ours["beta_random"], plink["BETA(R)"], atol=5.1e-5)
    np.testing.assert_allclose(10 ** -ours["neglog10p_random"], plink["P(R)"], rtol=6e-4)
    np.testing.assert_allclose(10 ** -ours["neglog10p_q"], plink["Q"], atol=7e-5)
    np.testing.assert_allclose(100 * ours["i2"], plink["I"], atol=6e-3)


def test_gwama(height):
    ours, gwama, sign = height("height_eur_eas_gwama.out", "rs_number", "reference_allele")
    np.testing.assert_allclose(sign * ours["beta"], gwama["beta"], atol=6e-7)
    np.testing.assert_allclose(ours["se"], gwama["se"], atol=6e-7)
    np.testing.assert_allclose(ours["q"].fillna(0), gwama["q_statistic"], atol=2e-5)
    np.testing.assert_allclose(
        np.where(sign > 0, ours["frequency"], 1 - ours["frequency"]), gwama["eaf"], atol=1e-6
    )
