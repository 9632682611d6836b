"""Every page, in the order of the navigation rail."""

from typing import Any

from components.pages import data, overview
from components.pages.results import RESULT_PAGES
from components.spec.page import Page

PAGES: tuple[Page[Any], ...] = (overview.PAGE, *RESULT_PAGES, data.PAGE)
