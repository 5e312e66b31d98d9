import dataclasses
import inspect
import json
from typing import ClassVar

import numpy as np
import pytest

from napari_echowall import EchowallError
from napari_echowall.core.settings.base import Settings, setting, takes_settings


@dataclasses.dataclass(frozen=True)
class Example(Settings):
    PRESETS: ClassVar = {"default": {}, "paper": {"lines": 32, "smooth": False}}

    lines: int = setting(64, "Scan-lines.", limits=(8, 256))
    reach: float | None = setting(None, "How far.", unit="radii", limits=(0, 2))
    smooth: bool = setting(True, "Whether to smooth.")
    window: str = setting("box", "The window.", choices=("box", "flat-top"))


def test_overrides_lie_on_the_preset_and_the_preset_on_the_defaults():
    assert Example.resolve("paper", lines=16) == Example(16, None, False, "box")


def test_numpy_values_become_plain_and_survive_json():
    settings = Example(np.int64(16), np.uint8(1), np.True_, np.str_("box"))
    assert [type(v) for v in settings.as_dict().values()] == [int, float, bool, str]
    assert Example(**json.loads(json.dumps(settings.as_dict()))) == settings


@pytest.mark.parametrize(
    ("name", "value", "way_out"),
    [
        ("lines", 7, "From 8 to 256"),
        ("lines", 16.5, "From 8 to 256"),
        ("lines", None, "From 8 to 256"),
        ("reach", float("nan"), "Unit: radii"),
        ("reach", "1", "From 0 to 2"),
        ("smooth", "no", "Whether"),
        ("window", "hann", "box, flat-top"),
        ("line", 16, "lines, reach, smooth, window"),
        ("preset", "best", "default, paper"),
    ],
)
def test_a_refusal_names_the_setting_and_the_way_out(name, value, way_out):
    with pytest.raises(EchowallError, match=f"{name}.*{way_out}"):
        Example.resolve(**{name: value})


def test_a_function_shows_its_settings_once():
    @takes_settings(Example)
    def track(cine, window="box", **settings):
        """Track."""

    parameters = inspect.signature(track).parameters
    assert list(parameters) == ["cine", "window", "lines", "reach", "smooth"]
    assert parameters["lines"].default == 64
    assert "lines : int\n    Scan-lines. From 8 to 256." in track.__doc__
