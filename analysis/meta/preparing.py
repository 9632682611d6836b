"""Keeping a meta-analysis for good. Its keys name its cohorts, so a later decision never finds it stale."""

from contextlib import suppress

from analysis.errors import FileError
from analysis.meta.cohort import KEPT_VALUES, cohort_of, file_key
from analysis.meta.pooling import MetaAnalysis
from analysis.meta.scan import scan
from analysis.meta.selection import Pool
from analysis.runtime.cache import prepare
from analysis.study.inputs import Input

_KEPT = ("meta harmonised", "meta block", "meta scan")


def prepare_pool(owner: object, pool: Pool) -> bool:
    """Keep what every tab of the page needs. Returns False, at once, if it is all there."""

    def work() -> None:
        scan(analysis := MetaAnalysis(pool))
        analysis.stored.ask_for_every_piece()

    return prepare(owner, pool.key, _KEPT, work)


def prepare_member(owner: object, item: Input) -> bool:
    """Keep a file's numbers, to which the aligned results of every pool with that file refer."""

    def work() -> None:
        with suppress(FileError):  # The review and the pool will each say so.
            for _ in cohort_of(item).values.each("Keeping the effects"):
                pass

    return prepare(owner, file_key(item), ("cohort", KEPT_VALUES), work)
