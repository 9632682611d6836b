"""Asks a running server for a view with the requests that a browser sends, and draws nothing."""

import time
from concurrent.futures import ThreadPoolExecutor

from components.widgets.card import POLL_MILLISECONDS
from tests.client import Client

PATIENCE_SECONDS = 40


class Viewer(Client):
    def view(self, page, query, shown, patience=PATIENCE_SECONDS):
        """Each card's state, once all have finished. Updates `shown`, which a browser would hold."""
        values = {
            "place.data": {"path": page.path, "query": query, "window": "bench"},
            "scheme.data": "light",
        }
        cards = [f"{page.path}#{card.name}" for card in page.tab(query).cards]
        with ThreadPoolExecutor(len(cards) + 1) as pool:
            panel = pool.submit(self.call, "place.data", values, "panel.children")
            states = list(pool.map(lambda card: self._state(card, values, shown, patience), cards))
            panel.result()
        return states

    def _state(self, card, values, shown, patience):
        deadline, cause = time.perf_counter() + patience, "place.data"
        while time.perf_counter() < deadline:
            changes = self.fill(cause, values | {"shown.data": shown.get(card)}, card)
            if "shown" in changes:
                shown[card] = changes["shown"]["data"]
            if not changes["poll"]["max_intervals"]:
                classes = changes.get("frame", {}).get("className", "unchanged").split()
                return next(state for state in ("ready", "empty", "failed", "unchanged") if state in classes)
            time.sleep(POLL_MILLISECONDS / 1000)
            cause = "poll.n_intervals"
        self.fill("cancel.n_clicks", values, card)
        return "cancelled"
