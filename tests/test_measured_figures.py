"""The benchmarks write the manual's figures."""

import importlib.util
import re
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
PUBLISHED = re.compile(r'\bpublish(?:_table)?\(\s*"([\w-]+)"')


@pytest.fixture
def manual():
    spec = importlib.util.spec_from_file_location("manual", BENCHMARKS / "manual.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def names(pattern, paths):
    texts = (path.read_text(encoding="utf-8") for path in paths)
    return sorted(name for text in texts for name in pattern.findall(text))


def test_each_marker_stands_once_and_has_one_benchmark(manual):
    marked = names(manual.MARKED, manual.pages())
    assert marked == sorted(set(marked))
    assert marked == names(PUBLISHED, BENCHMARKS.glob("*.py"))


def test_a_table_replaces_only_its_own_block(manual, tmp_path):
    manual.ROOT = tmp_path
    other = "Kept <!--measured:b-->1<!--/measured-->\n"
    page = tmp_path / "README.md"
    page.write_text(f"{other}<!--measured:a-->\nold\n<!--/measured-->\nEnd")
    rows = [
        {"Case": "x", "Count": 3, "Dice": 0.98765, "Bias": -0.04, "Time": 1234.5},
        {"Case": "y", "Dice": 0.9, "Bias": -2.26, "Time": 0.1},
    ]
    manual.publish_table("a", rows, {"Dice": ".3f", "Bias": "+.1f"})
    assert page.read_text(encoding="utf-8") == (
        f"{other}<!--measured:a-->\n\n"
        "|Case|Count|Dice|Bias|Time|\n|-|-|-|-|-|\n"
        "|x|3|0.988|+0.0|1,234|\n|y||0.900|\N{MINUS SIGN}2.3|0.10|\n\n"
        "<!--/measured-->\nEnd"
    )
    with pytest.raises(LookupError, match="marker c"):
        manual.publish("c", "1")
