"""Lesson files: TOML that a teacher can edit, checked against the experiments that they use."""

import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from analysis.errors import FileError, InputError
from analysis.genome import DATA_FOLDER
from analysis.runtime.cache import digest, fingerprint
from analysis.study.manifest import describe, read_toml
from components.lessons.experiment import Experiment
from components.lessons.experiments import all_experiments
from components.spec.form import Control, Form

SHIPPED = DATA_FOLDER / "lessons"
MAX_SEED, MAX_STEPS, MAX_FILE_KB = 999_999, 12, 200
Values = dict[str, bool | int | float | str]


def as_query(values: Values) -> dict[str, list[str]]:
    return {name: [str(v).lower() if isinstance(v, bool) else str(v)] for name, v in values.items()}


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str
    experiment: str
    question: str
    options: tuple[str, ...] = ()
    answer: int | None = None
    task: str = ""
    controls: Annotated[tuple[str, ...], Field(min_length=1, max_length=3)]
    start: Values = {}
    tries: tuple[Values, ...] = ()
    reveal: str
    page: Annotated[str, Field(pattern=r"^/([a-z]+(\?.*)?)?$")] | None = None

    @property
    def uses(self) -> Experiment[Any]:
        return all_experiments()[self.experiment]

    @model_validator(mode="after")
    def _fits_its_experiment(self) -> Self:
        if self.experiment not in all_experiments():
            raise ValueError(f"choose its experiment from: {', '.join(all_experiments())}")
        if self.answer not in (range(1, len(self.options) + 1) if self.options else [None]):
            raise ValueError("answer is the number, from 1, of the right one of its options")
        for values in (self.start, *self.tries):
            form = Form(as_query(values))
            self.uses.controls(form)
            known = {control.name: control for control in form.controls}
            if unknown := [name for name in (*self.controls, *values) if name not in known]:
                raise ValueError(f"{self.experiment} has no control {unknown[0]}; it has {', '.join(known)}")
            for name, value in values.items():
                if known[name].value not in (value, *as_query(values)[name]):
                    raise ValueError(f"{name} cannot be {value!r}; it takes {allowed(known[name])}")
        if fixed := [name for values in self.tries for name in values if name not in self.controls]:
            raise ValueError(f"tries sets {fixed[0]}, which is not among the step's controls")
        return self


def allowed(control: Control) -> str:
    if control.style == "switch":
        return "true or false"
    if control.options:
        return ", ".join(f'"{option}"' for option in control.options)
    return f"{control.limits[0]:g} to {control.limits[1]:g}"


class Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1] = 1
    title: str
    summary: str = ""
    minutes: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 1
    opening: str = ""
    steps: Annotated[tuple[Step, ...], Field(alias="step", min_length=1, max_length=MAX_STEPS)]


@dataclass(frozen=True, eq=False)
class Course:
    """Lessons by the name in their links. A faulty file fails alone, in `errors`."""

    lessons: dict[str, Lesson]
    errors: tuple[str, ...]
    key: str


def read_course(folder: Path | None = None) -> Course:
    """The shipped lessons and those in `folder`, which replace any of the same name."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. `clinal lessons --out FOLDER` makes one to edit.")
    paths = [path for each in filter(None, (SHIPPED, folder)) for path in sorted(each.glob("[!.]*.toml"))]
    return _read_all(tuple(map(fingerprint, paths)))


@lru_cache(maxsize=4)
def _read_all(stamps: tuple[tuple[str, int, int, int], ...]) -> Course:
    files: dict[str, Path] = {}
    errors = []
    for path in (Path(stamp[0]) for stamp in stamps):
        name = _name(path)
        if name in files and files[name].parent == path.parent:
            errors.append(f"{path.name}: {files[name].name} has the same name after its number. Rename one.")
        else:
            files[name] = path
    lessons = {}
    for name, path in sorted(files.items(), key=lambda item: _order(item[1])):
        try:
            lessons[name] = read_lesson(path)
        except FileError as error:
            errors.append(str(error))
    return Course(lessons, tuple(errors), digest(stamps))


def _name(path: Path) -> str:
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in path.stem.lower()).split()
    return "-".join(words[1:] if len(words) > 1 and words[0].isdecimal() else words) or "lesson"


def _order(path: Path) -> tuple[float, str]:
    number = path.stem.partition("-")[0]
    return int(number) if number.isdecimal() else float("inf"), path.stem


def copy_shipped(folder: Path) -> int:
    """How many were copied: never one over a teacher's own of the same name."""
    folder.mkdir(parents=True, exist_ok=True)
    own = set(map(_name, folder.glob("*.toml")))
    missing = [path for path in SHIPPED.glob("*.toml") if _name(path) not in own]
    for path in missing:
        shutil.copyfile(path, folder / path.name)
    return len(missing)


def read_lesson(path: Path) -> Lesson:
    if fingerprint(path).size > MAX_FILE_KB * 1000:
        raise FileError(path, f"a lesson holds at most {MAX_FILE_KB} kB. Split it.")
    try:
        return Lesson.model_validate(read_toml(path))
    except ValidationError as error:
        raise FileError(path, describe(error).replace("Value error, ", "Remedy: ")) from None
