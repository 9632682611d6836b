import openpyxl
import pytest

from analysis.errors import InputError
from analysis.review.cohorts import freezes, submissions
from analysis.study.study import open_study
from tests.files import write

CLEAN = """cohort,group,trait,file,build,cases,controls
A,EUR,t2d,a.txt,GRCh38,1200,3400
B,EUR,t2d,b.txt,GRCh37,50,60
"""


def study_with(folder, sheet, settings="", name="list.csv"):
    for file in ("a.txt", "b.txt"):
        write(folder / file, "SNP CHR BP P\nrs1 1 5 0.5\nrs2 2 6 0.1")
    (folder / name).write_text(sheet)
    (folder / "study.toml").write_text(f'cohorts = "{name}"\n{settings}')
    return open_study(folder)


def facts(study):
    return [
        (s.cell, s.file, s.item.entry.build, s.item.entry.cases, s.item.entry.controls)
        for s in submissions(study)
    ]


@pytest.mark.parametrize(
    "sheet",
    [
        CLEAN,
        "Our cohorts, May\n\nStudy;Ancestry;Phenotype;Path;Genome build;N cases;N controls;Contact\n"
        "A;EUR;t2d;./a.txt;hg38;1.200;3.400;x\n;;;;;;;\nB ;eur;T2D;FOLDER/b.txt;hg19;50;60;\n",
        CLEAN.replace("1200", '"1,200"').replace("\n", "\r\n").replace("GRCh", ""),
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_result(tmp_path, sheet):
    study = study_with(tmp_path, sheet.replace("FOLDER", str(tmp_path)))
    assert facts(study) == [
        (("A", "EUR", "t2d"), "a.txt", "GRCh38", 1200, 3400),
        (("B", "EUR", "t2d"), "b.txt", "GRCh37", 50, 60),
    ]
    assert [file.name for file in study.files] == ["a.txt", "b.txt"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1200", "many", "line 2: cases is wrong"),
        ("b.txt", "a.txt", "line 3: a.txt is on line 2 too"),
        ("\nB,", "\n,", "line 3: the row names no cohort"),
        ("file", "where", "a column called “file”"),
        ("GRCh37", "GRCh99", "line 3: build is wrong"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        study_with(tmp_path, CLEAN.replace(old, new))


def test_a_workbook_gives_the_same(tmp_path):
    expected, book = facts(study_with(tmp_path, CLEAN)), openpyxl.Workbook()
    for line in CLEAN.splitlines():
        book.active.append(
            [int(cell) if cell.isdigit() else cell for cell in line.replace("GRCh", "").split(",")]
        )
    book.save(tmp_path / "list.xlsx")
    (tmp_path / "study.toml").write_text('cohorts = "list.xlsx"')
    assert facts(open_study(tmp_path)) == expected


def test_editing_the_sheet_gives_another_study(tmp_path):
    study = study_with(tmp_path, CLEAN)
    assert open_study(tmp_path, study) is study
    (tmp_path / "list.csv").write_text(CLEAN.replace("1200", "13"))
    assert facts(open_study(tmp_path, study))[0][3] == 13


def test_freezes_with_no_clear_order_must_be_listed(tmp_path):
    sheet = "cohort,file,freeze\nA,a.txt,{}\nA,b.txt,{}\n".format
    assert freezes(study_with(tmp_path, sheet("2026-01", "2025-11"))) == ["2025-11", "2026-01"]
    for names in (("Nov", "Dec"), ("01/11/2025", "01/02/2026")):
        with pytest.raises(InputError, match="earliest first"):
            submissions(study_with(tmp_path, sheet(*names)))
        study = study_with(tmp_path, sheet(*names), f"freezes = {list(names)}")
        assert [[s.file for s in submissions(study, freeze=name)] for name in (None, names[0])] == [
            ["b.txt"],
            ["a.txt"],
        ]
