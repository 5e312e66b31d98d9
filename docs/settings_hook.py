"""MkDocs hook: write the API page's tables of settings from their declarations."""

from napari_echowall.core.settings.despeckle import DespeckleSettings
from napari_echowall.core.settings.imdp import ImdpSettings
from napari_echowall.core.settings.measure import MeasureSettings
from napari_echowall.core.settings.spdaf import SpdafSettings

SETTINGS = {
    "despeckle": DespeckleSettings,
    "track_imdp": ImdpSettings,
    "track_spdaf": SpdafSettings,
    "measure": MeasureSettings,
}


def on_page_markdown(markdown, **_):
    lines = []
    for function, settings in SETTINGS.items():
        lines += [f"### Of `{function}`", "", "| Setting | Default | Meaning |"]
        lines += ["|---|---|---|"]
        lines += [
            f"| `{item.name}` | `{item.default!r}` | {item.text} |"
            for item in settings.describe()
        ]
        lines += [""]
    return markdown.replace("<!-- settings -->", "\n".join(lines))
