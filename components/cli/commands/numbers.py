"""`clinal numbers`."""

import sys
from typing import Annotated

import typer

from analysis.errors import InputError
from components.cli.commands.serve import LessonFolder, StudyPaths
from components.cli.terminal import show_notes


def numbers(
    view: Annotated[
        str, typer.Option(metavar="URL", help="A link to the view, or its path: '/qq?tab=splits'.")
    ],
    card: Annotated[str, typer.Option(metavar="NAME", help="The figure, as its download menu names it.")],
    paths: StudyPaths = None,
    lessons: LessonFolder = None,
) -> None:
    """Print the numbers behind any figure of the dashboard, as TSV."""
    from analysis.study.study import DEMO, open_study
    from components.pages.catalog import PAGES
    from components.spec.links import view_at
    from components.spec.page import NothingToShow, Visit

    pages = list(PAGES)
    if "learn" in view:  # The lessons take a while to import.
        from components.pages.learn import learn_pages

        pages += learn_pages(lessons)
    page, query = view_at(view, pages)
    cards = {each.name: each for each in page.tab(query).cards}
    if card not in cards:
        raise InputError(f"That view has no card “{card}”. Choose from: {', '.join(cards)}.")
    try:
        exhibit = page.exhibit(cards[card], Visit(open_study(paths or [DEMO])), query)
    except NothingToShow as reason:
        raise InputError(str(reason)) from None
    show_notes([exhibit.sentence, *exhibit.errors, *exhibit.alerts, *exhibit.notes])
    sys.stdout.buffer.write(exhibit.tsv() or b"")
