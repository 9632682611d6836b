"""Icons from assets/icons, drawn in the colour of the text around them."""

from typing import Any

from dash import get_asset_url, html


def icon(name: str) -> html.Span:
    return html.Span(className="icon", style={"maskImage": f"url({get_asset_url(f'icons/{name}.svg')})"})


def icon_button(name: str, label: str, component_id: str | dict[str, Any]) -> html.Button:
    spoken = html.Span(label, className="spoken")
    return html.Button([icon(name), spoken], id=component_id, title=label, className="icon-button")
