import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from analysis.errors import ColumnError, FileError
from analysis.readers import sumstats
from analysis.readers.registry import recognise
from analysis.readers.source import Choices
from analysis.readers.sumstats import read_fields, read_with_fields
from analysis.readers.sumstats.field_blocks import field_blocks
from tests.files import read, write

Z = np.array([0.3, -1.1, 2.0, -2.6, 0.8, 1.5, -0.5, 3.3])
P = 2 * stats.norm.sf(np.abs(Z))


def fields(path, *names, **columns):
    return sumstats.read_fields(recognise(path, Choices(None, columns)), names)


def test_p_below_the_float_range_survives(tmp_path):
    path = write(tmp_path / "g.txt", "SNP P \n a 1e-2134 \n b 2.5E-400 \n c 3e-322 \n d 0.1")
    sumstats = read(path)
    assert sumstats.variants.neglog10p == pytest.approx([2134, 400 - np.log10(2.5), 322 - np.log10(3), 1])
    assert sumstats.variants.names == ("a", "b", "c")


@pytest.mark.parametrize(
    "columns, cells",
    [("Z", "-50"), ("BETA SE", "5 0.1"), ("OR SE", f"{np.exp(5)} 0.1"), ("mlogp", "544.6653")],
)
def test_p_of_zero_is_recovered(tmp_path, columns, cells):
    path = write(tmp_path / "g.txt", f"SNP {columns} P \n a {cells} 0")
    assert read(path).variants.neglog10p == pytest.approx(
        [-(stats.norm.logsf(50) + np.log(2)) / np.log(10)], abs=1e-3
    )


def test_every_unusable_row_is_counted_by_reason(tmp_path):
    rows = "a ADD NA \n b ADD 0 \n c ADD 1.5 \n d COV1 0.2 \n" + "e ADD 0.3 \n" * 30
    account = read(write(tmp_path / "g.txt", "SNP TEST P \n" + rows)).account
    assert account.rows == 30
    assert sorted(account.dropped.values()) == [1, 1, 1, 1]


@pytest.mark.parametrize(
    "name, values",
    [
        ("P", -np.log10(P)),
        ("pval", np.log(P)),
        ("P", np.log10(P)),
        ("LOG10P", np.log10(P)),
        ("LOG10P", P),
        ("LOG10P", -np.log10(P)),
    ],
)
def test_the_scale_of_p_comes_from_the_values_not_the_name(tmp_path, name, values):
    path = write(
        tmp_path / "g.txt",
        f"SNP BETA SE {name}\n" + "".join(f"v {z} 1 {v}\n" for z, v in zip(Z, values, strict=True)),
    )
    assert read(path).variants.neglog10p == pytest.approx(-np.log10(P), rel=1e-5)


def test_a_scale_that_cannot_be_told_is_asked_for(tmp_path):
    path = write(tmp_path / "g.txt", "SNP P\n" + "".join(f"v {v}\n" for v in np.log(P)))
    with pytest.raises(ColumnError, match="so it is not p"):
        read(path)
    assert read(path, ln_p="P").variants.neglog10p == pytest.approx(-np.log10(P), rel=1e-5)


def test_two_p_columns_that_differ_are_asked_about(tmp_path):
    path = write(tmp_path / "g.txt", "SNP P PVAL \n a 0.1 0.01")
    with pytest.raises(ColumnError, match="P and PVAL could each be"):
        read(path)
    assert read(path, p="pval").variants.neglog10p == pytest.approx([2])


# In each, the effect of G against A is 0.2 with SE 0.1, at 7:100.
LAYOUTS = {
    "PLINK 2": "#CHROM POS ID REF ALT A1 TEST OBS_CT BETA SE P \n 7 100 v G A G ADD 9 0.2 0.1 0.0455",
    "SAIGE": "CHR POS MarkerID Allele1 Allele2 AF_Allele2 BETA SE Tstat p.value "
    "\n 7 100 v A G 0.3 0.2 0.1 20 0.0455",
    "REGENIE": "CHROM GENPOS ID ALLELE0 ALLELE1 TEST BETA SE LOG10P \n 7 100 v A G ADD 0.2 0.1 1.342",
    "BOLT-LMM": "SNP CHR BP GENPOS ALLELE1 ALLELE0 F_MISS BETA SE P_BOLT_LMM_INF P_BOLT_LMM "
    "\n v 7 100 0.5 G A 0 0.2 0.1 0.9 0.0455",
    "METAL": "MarkerName Allele1 Allele2 Effect StdErr P-value Direction \n chr7:100 g a 0.2 0.1 0.0455 +-",
    "GWAMA": "rs_number reference_allele other_allele beta se p-value \n 7:100 G A 0.2 0.1 0.0455",
    "fastGWA": "CHR SNP POS A1 A2 N AF1 BETA SE P \n 7 v 100 G A 9 0.3 0.2 0.1 0.0455",
    "PGC daner": "CHR SNP BP A1 A2 FRQ_A_5 FRQ_U_4 OR SE P \n 7 v 100 G A 0.3 0.3 1.2214028 0.1 0.0455",
    "PGC": "##fileFormat=PGCsumstatsVCFv1.0 \n CHROM POS ID REF ALT BETA SE PVAL IMPINFO DIRE "
    "\n 7 100 v A G 0.2 0.1 0.0455 1 +",
    "FinnGen": "#chrom pos ref alt pval mlogp beta sebeta \n 7 100 A G 0.0455 1.342 0.2 0.1",
    "MungeSumstats": "SNP CHR BP A1 A2 BETA SE LP P \n v 7 100 A G 0.2 0.1 1.342 0.0455",
    "GWAS-SSF": "chromosome base_pair_location effect_allele other_allele beta standard_error "
    "neg_log_10_p_value \n 7 100 G A 0.2 0.1 1.342",
    "GWAS Catalog, older layout": "hm_variant_id hm_chrom hm_pos hm_other_allele hm_effect_allele hm_beta "
    "chromosome base_pair_location effect_allele other_allele beta standard_error p_value \n v 7 100 A G "
    "0.2 7 55 A G -0.2 0.1 0.0455",
    "table": "SNP_hg18 SNP_hg19 rsid A1 A2 beta se P-value \n chr7:55 chr7:100 v 3 1 0.2 0.1 0.0455",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_format_gives_the_same_effect_of_the_same_allele(tmp_path, layout):
    path = write(tmp_path / "g.txt", LAYOUTS[layout])
    assert recognise(path)[0].format == layout
    row = fields(path, "effect_allele", "other_allele", "beta", "se", "z").iloc[0].tolist()
    assert row == ["G", "A", pytest.approx(0.2), 0.1, pytest.approx(2)]
    variants = read(path).variants
    assert (variants.chrom[0], variants.pos[0], variants.neglog10p[0]) == (
        7,
        100,
        pytest.approx(1.342, abs=1e-3),
    )


def test_plink2s_other_allele_is_worked_out_row_by_row(tmp_path):
    path = write(tmp_path / "g.txt", "#CHROM POS REF ALT A1 OBS_CT P \n 1 5 A C C 9 0.5 \n 1 6 A C A 9 0.5")
    assert fields(path, "effect_allele", "other_allele").to_numpy().tolist() == [["C", "A"], ["A", "C"]]


def test_the_user_can_swap_the_effect_allele(tmp_path):
    path = write(tmp_path / "g.txt", "SNP A1 A2 P \n v A G 0.5")
    assert fields(path, "effect_allele", effect_allele="A2", other_allele="A1").iloc[0, 0] == "G"


@pytest.mark.parametrize(
    "name, values, meant", [("OR", Z / 10, "beta"), ("BETA", np.exp(Z / 50), "odds_ratio")]
)
def test_a_beta_and_an_odds_ratio_are_never_taken_for_each_other(tmp_path, name, values, meant):
    path = write(tmp_path / "g.txt", f"SNP {name} P\n" + "".join(f"v {v} 0.5\n" for v in np.tile(values, 2)))
    assert "Effects cannot be used" in read(path).account.notes[0]
    with pytest.raises(ColumnError):
        fields(path, "beta")
    assert np.sign(fields(path, "beta", **{meant: name})["beta"][:8]).tolist() == np.sign(Z).tolist()


def test_chromosomes_are_normalised_and_unplaced_variants_still_count(tmp_path):
    rows = "".join(f"{name} 5 0.5\n" for name in ("chr1", "01", "X", "23", "chrUn_gl1", "NA"))
    result = read(write(tmp_path / "g.txt", "CHR BP P\n" + rows))
    assert result.variants.chrom.tolist() == [1, 1, 23, 23, 0, 0]
    assert "2 variants have no position" in result.account.notes[0]


def test_p_alone_and_z_alone_give_what_they_can(tmp_path):
    assert read(write(tmp_path / "p.txt", "P \n 0.1 \n 0.01")).variants.neglog10p == pytest.approx([1, 2])
    bare = write(tmp_path / "z.txt", "".join(f"10:{i + 100} {z}\n" for i, z in enumerate(Z)))
    assert read(bare).variants.neglog10p == pytest.approx(-np.log10(P), rel=1e-5)


def test_a_wide_file_is_one_dataset_per_ancestry_and_empty_cells_shift_nothing(tmp_path):
    path = write(
        tmp_path / "g.txt",
        "chr pos ref alt beta_AFR se_AFR neglog10_pval_AFR beta_meta se_meta neglog10_pval_meta "
        """pval_heterogeneity beta_CSA pval_CSA
        1 5 A C _ _ _ 0.3 0.1 2.57 0.5 _ _
        1 6 A C 0.2 0.1 1.34 0.1 0.1 0.5 0.5 _ _""",
    )
    meta, afr, csa = recognise(path)
    assert (meta.part, afr.part, csa.part) == ("meta", "AFR", "CSA")
    assert sumstats.read([afr]).variants.pos.tolist() == [6]
    assert sumstats.read_fields([meta], ["beta"])["beta"].tolist() == [0.3, 0.1]
    with pytest.raises(FileError, match="no row of CSA is usable"):
        sumstats.read([csa])


@pytest.mark.parametrize("study", ["study", "s", "PC1"])
def test_gwas_vcf_has_effects_of_alt_and_counts_repeats_once(tmp_path, study):
    pytest.importorskip("cyvcf2")
    declared = "".join(
        f'##FORMAT=<ID={key},Number=A,Type=Float,Description="">\n' for key in ("ES", "SE", "LP")
    )
    record = "7 100 v A G,T . . . ES:SE:LP 0.2,-0.5:0.1,0.1:1.342,900\n"
    header = f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {study}\n"
    path = write(
        tmp_path / "g.vcf", "##fileformat=VCFv4.2\n##contig=<ID=7>\n" + declared + header + record * 2
    )
    assert read(path).variants.neglog10p == pytest.approx([1.342, 900])
    assert read(path).account.dropped == {"repeated record": 2}
    assert fields(path, "effect_allele", "z").to_dict("list") == {
        "effect_allele": ["G", "T"],
        "z": pytest.approx([2, -5]),
    }


@pytest.mark.parametrize(
    "header, cells",
    [
        ("OR STAT", lambda z: f"{np.exp(z / 10)} {z**2}"),
        ("BETA Z", lambda z: f"{z / 10} {abs(z)}"),
        ("OR SE", lambda z: f"{np.exp(z / 10)} {0.1 * np.exp(z / 10)}"),
    ],
    ids=["STAT is a chi-square", "Z has no sign", "SE is of the odds ratio"],
)
def test_z_and_se_agree_with_the_effect_and_p(tmp_path, header, cells):
    path = write(
        tmp_path / "g.txt",
        f"SNP {header} P\n" + "".join(f"v {cells(z)} {p}\n" for z, p in zip(Z, P, strict=True)),
    )
    np.testing.assert_allclose(fields(path, "z", "se"), np.column_stack([Z, np.full(8, 0.1)]))


def test_a_heterogeneity_p_is_not_taken_for_the_associations(tmp_path):
    path = write(tmp_path / "g.txt", f"SNP BETA SE Q_pval \n v {Z[-1]} 1 0.5")
    assert read(path).variants.neglog10p == pytest.approx(-np.log10(P[-1:]))


def test_an_effect_allele_beside_ref_and_alt_gets_its_own_partner_and_frequency(tmp_path):
    path = write(
        tmp_path / "g.txt", "CHR POS REF ALT EA af_alt P \n 1 5 A C C 0.25 0.5 \n 1 6 A C A 0.25 0.5"
    )
    assert fields(path, "other_allele", "frequency").to_numpy().tolist() == [["A", 0.25], ["C", 0.75]]


def test_a_misspelt_role_is_refused(tmp_path):
    with pytest.raises(FileError, match="Did you mean effect_allele"):
        read(write(tmp_path / "g.txt", "SNP A1 A2 P \n v A G 0.5"), effect_alelle="A2")


def test_a_header_that_mungesumstats_shares_says_which_allele_was_taken(tmp_path):
    path = write(tmp_path / "g.txt", "SNP CHR BP A1 A2 BETA SE P \n v 7 100 A G 0.2 0.1 0.0455")
    assert any("MungeSumstats" in note for note in read(path).account.notes)
    assert read(path, effect_allele="A2", other_allele="A1").account.notes == ()


def munged(path, more):
    return write(
        path, f"SNP CHR BP A1 A2 BETA SE P {more} \n v 7 100 A G 0.2 0.1 0.0455" + " 2" * len(more.split())
    )


def alleles_of(path, **columns):
    frame = read_fields(recognise(path, Choices(None, columns)), ["effect_allele", "other_allele", "beta"])
    return "".join(frame.loc[0, ["effect_allele", "other_allele"]])


@pytest.mark.parametrize(
    ("more", "alleles"),
    [
        ("FRQ IMPUTATION_SNP", "GA"),
        ("convert_small_p_0", "GA"),
        ("EAF", "AG"),
        ("FRQ MAF", "AG"),
        ("N", "AG"),
    ],
)
def test_other_columns_tell_whether_mungesumstats_wrote_a_table(tmp_path, more, alleles):
    assert alleles_of(munged(tmp_path / "g.txt", more)) == alleles


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("g.txt", "FRQ"),
        ("g.munged.tsv", ""),
        ("g.txt", "NMISS"),
        ("g.txt", "Z N IMPUTATION_SNP"),
        ("g.txt", "Z N LP"),
    ],
)
def test_an_unclear_effect_allele_is_asked_for_and_p_values_still_open(tmp_path, name, more):
    path = munged(tmp_path / name, more)
    assert read(path).account.rows == 1
    with pytest.raises(FileError, match="could be A2, as MungeSumstats"):
        alleles_of(path)
    assert (alleles_of(path, effect_allele="A1"), alleles_of(path, effect_allele="A2")) == ("AG", "GA")
    assert alleles_of(path, other_allele="A1") == "GA"


@pytest.mark.parametrize("records", [1, 3, 100])
def test_gwas_vcf_gives_the_same_fields_in_blocks_of_any_size(tmp_path, monkeypatch, records):
    pytest.importorskip("cyvcf2")
    monkeypatch.setattr("analysis.readers.sumstats.vcf._BLOCK_RECORDS", records)
    declared = "".join(f'##FORMAT=<ID={key},Number=A,Type=Float,Description="">\n' for key in ("ES", "LP"))
    rows = [("rs1", "1:2"), (".", "2:3"), ("rs3", "3:."), (".", "4:5"), ("rs5", "5:6")]
    body = "".join(f"7 {pos} {name} A G . . . ES:LP {cell}\n" for pos, (name, cell) in enumerate(rows, 1))
    header = (
        f"##fileformat=VCFv4.2\n##contig=<ID=7>\n{declared}#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a\n"
    )
    (source,) = recognise(write(tmp_path / "g.vcf", header + body))
    expected = pd.DataFrame({"variant": ["rs1", None, None, "rs5"], "beta": [1.0, 2, 4, 5]})
    pd.testing.assert_frame_equal(pd.concat(field_blocks([source], [*expected, "info"])), expected)
    tables = []
    whole = read_with_fields(source, [*expected], lambda _, table: table, tables.append)
    assert whole.variants.pos.tolist() == [1, 2, 4, 5] and whole.account.dropped == {"no p-value": 1}
    pd.testing.assert_frame_equal(pa.concat_tables(tables).to_pandas(), expected)
