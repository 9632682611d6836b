from analysis.readers.source import Kind
from analysis.study.study import open_study


def test_pgsc_calc_counts_are_summed_by_score_and_excluded_variants_are_not_matched(tmp_path):
    (tmp_path / "cohort_summary.csv").write_text(
        "dataset,accession,score_pass,match_status,ambiguous,match_flipped,count,percent\n"
        "cohort,PGS1,true,matched,false,false,70,70.0\n"
        "cohort,PGS1,true,matched,false,true,10,10.0\n"
        "cohort,PGS1,true,excluded,true,false,5,5.0\n"
        "cohort,PGS1,true,unmatched,,,15,15.0\n"
        "cohort,PGS2,false,unmatched,,,9,100.0\n"
    )
    frame = open_study(tmp_path).only(Kind.MATCHES).dataset().frame
    assert frame[["variants", "matched"]].values.tolist() == [[100, 80], [9, 0]]
    assert frame[["weight_share", "trained_in"]].isna().all(axis=None)
