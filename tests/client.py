"""Dash's callbacks, called as a browser calls them."""

import base64
import json
from urllib.parse import urljoin

import requests

from components.pages.catalog import PAGES
from components.spec.links import view_at

UPDATE = "/_dash-update-component"
MATCH, ALL = ["MATCH"], ["ALL"]


def parsed(identity):
    return json.loads(identity) if identity.startswith("{") else identity


def named(dependency):
    """Such as `place.data`, or `tsv.n_clicks` for a part of a card."""
    identity = parsed(dependency["id"])
    if isinstance(identity, dict):
        identity = next((v for v in identity.values() if isinstance(v, str)), max(identity))
    return f"{identity}.{dependency['property']}"


def payload(callback, value_of, wildcards, changed=0):
    """`wildcards` fills in the IDs that are patterns."""

    def filled(dependency, with_value=True):
        identity = pattern = parsed(dependency["id"])
        if isinstance(pattern, dict):
            identity = {k: wildcards.get(k, "x") if v in (MATCH, ALL) else v for k, v in pattern.items()}
        item = {"id": identity, "property": dependency["property"]}
        if with_value:
            item["value"] = value_of(named(dependency), identity if item["property"] == "id" else None)
        return [item] if isinstance(pattern, dict) and ALL in pattern.values() else item

    body = {key: list(map(filled, callback[key])) for key in ("inputs", "state")}
    outputs = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
    outputs = [filled(dict(zip(("id", "property"), o.rsplit(".", 1), strict=True)), False) for o in outputs]
    trigger = body["inputs"][changed]
    trigger = trigger[0] if isinstance(trigger, list) else trigger
    identity = trigger["id"]
    text = identity if isinstance(identity, str) else json.dumps(identity, sort_keys=True, separators=",:")
    return body | {
        "output": callback["output"],
        "outputs": outputs[0] if len(outputs) == 1 else outputs,
        "changedPropIds": [f"{text}.{trigger['property']}"],
    }


class Client:
    """`session` is one of `requests`, or Flask's test client."""

    def __init__(self, session, url):
        self._session, self._url = session, url
        session.get(url)
        listed = json.loads(session.get(urljoin(url, "/_dash-dependencies")).text)
        self.callbacks = [callback for callback in listed if not callback["clientside_function"]]

    @classmethod
    def at(cls, url):
        session = requests.Session()
        session.trust_env = False
        return cls(session, url)

    def post(self, body):
        return self._session.post(urljoin(self._url, UPDATE), json=body)

    def call(self, trigger, values, gives="", **wildcards):
        """The answer of the callback with this input, whose outputs include `gives`."""
        callback, index = next(
            (callback, index)
            for callback in self.callbacks
            for index, dependency in enumerate(callback["inputs"])
            if named(dependency) == trigger and gives in callback["output"]
        )
        answer = self.post(payload(callback, lambda name, own: values.get(name, own), wildcards, index))
        assert answer.status_code in (200, 204), answer.text
        return json.loads(answer.text or "{}")

    def on_card(self, trigger, address, card, values=(), **wildcards):
        page, query = view_at(address, PAGES)
        place = {"place.data": {"path": page.path, "query": query}, "scheme.data": "light", trigger: 1}
        return self.call(trigger, place | dict(values), card=f"{page.path}#{card}", **wildcards)

    def card(self, address, card):
        """All that is sent of a card, once it has stopped loading."""
        while True:
            answer = json.dumps(self.on_card("poll.n_intervals", address, card), ensure_ascii=False)
            if answer == "{}" or '"max_intervals": 0' in answer:
                return answer

    def look(self, path, query, card="experiment"):
        """Everything that a moved control asks for. Returns the card's parts, once it has stopped polling."""
        values, parts = {"place.data": {"path": path, "query": query}, "scheme.data": "light"}, {}
        for output in ("heading.children", "panel.children"):
            self.call("place.data", values, output)
        while not parts or parts["poll"]["max_intervals"]:
            values["shown.data"] = parts.get("shown", {}).get("data")
            parts |= self.fill("place.data", values, f"{path}#{card}")
        return parts

    def fill(self, trigger, values, card):
        """What changes in a card, by part."""
        answer = self.call(trigger, values, '"part":"above"', card=card)
        return {parsed(identity)["part"]: change for identity, change in answer.get("response", {}).items()}

    def numbers(self, address, card):
        """A card's download as bytes, or the message that came in its place."""
        return outcome(self.on_card("tsv.n_clicks", address, card))

    def decide(self, token, verdict, reason):
        values = {"verdict.n_clicks": 1, "reason.value": reason}
        return outcome(self.call("verdict.n_clicks", values, verdict=verdict, of=token))


def outcome(answer):
    changes = answer.get("sideUpdate", {})
    if "download" in changes:
        return base64.b64decode(changes["download"]["data"]["content"])
    return changes["messages"]["sendNotifications"][0]["message"] if "messages" in changes else None
