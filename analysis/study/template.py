"""A commented `study.toml` of what a folder holds, for its owner to fill in."""

from pathlib import Path

import tomli_w

from analysis.errors import InputError
from analysis.readers.registry import READERS
from analysis.readers.source import Kind
from analysis.study.discovery import Found
from analysis.study.inputs import Input
from analysis.study.manifest import FILE_NAME, VERSION, path_for
from analysis.study.study import Study, open_study

_HINTS: dict[Kind, dict[str, object]] = {
    Kind.SUMSTATS: {
        "cohort": "",
        "group": "",
        "trait": "",
        "build": "GRCh38",
        "cases": 1000,
        "controls": 1000,
    },
    Kind.SCORES: {"trait": "", "group": ""},
    Kind.TRACTS: {"build": "GRCh38"},
    Kind.GENOTYPES: {"build": "GRCh38"},
}
_MOST_COLUMNS = 16


def write_template(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the study's files.")
    target = folder / FILE_NAME
    if target.exists():
        raise InputError(f"{target} exists, and is never overwritten. Edit it, or move it away first.")
    text = template(open_study(folder))
    with target.open("x", encoding="utf-8") as file:
        file.write(text)
    return target


def template(study: Study) -> str:
    sections = [
        "# What cannot be seen in the files themselves. Remove a line's # to use it.\n"
        + tomli_w.dumps({"version": VERSION, "title": study.title})
        + '# build = "GRCh38"  # for files that do not say\n# ignore = ["scratch/*"]\n'
        + '# cohorts = "cohorts.xlsx"  # with columns cohort, group, trait, file, build, cases, controls\n'
    ]
    sections += [_failure(file) for file in study.files if file.error]
    sections += [_entry(study, item) for item in {item.files: item for item in study.inputs}.values()]
    return "\n".join(sections)


def _commented(text: str) -> str:
    return "".join(f"# {''.join(filter(str.isprintable, line))}\n" for line in text.splitlines())


def _failure(file: Found) -> str:
    role = getattr(file.error, "role", None)
    remedy = (
        "[file.columns]\n" + tomli_w.dumps({role: ""})
        if role
        else f'kind = ""  # one of: {", ".join(READERS)}'
    )
    return (
        _commented(f"Not opened. {file.error}")
        + "[[file]]\n"
        + tomli_w.dumps({"path": path_for([file.name], [])})
        + _commented(remedy)
    )


def _entry(study: Study, item: Input) -> str:
    count = f", {len(item.files):,} files" * (len(item.files) > 1)
    text = _commented(f"{READERS[item.kind].title} ({item.format}{count})")
    text += "[[file]]\n" + tomli_w.dumps({"path": path_for(item.files, (file.name for file in study.files))})
    text += _commented(tomli_w.dumps({"label": item.label, **_HINTS.get(item.kind, {})}))
    columns = {
        role: name for role, name in item.sources[0].columns.items() if role in READERS[item.kind].names
    }
    if 0 < len(columns) <= _MOST_COLUMNS and item.sources[0].layout.header and not item.sources[0].part:
        text += _commented("[file.columns]\n" + tomli_w.dumps(columns))
    return text
