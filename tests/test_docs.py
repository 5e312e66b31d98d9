"""The manual's examples run one after another, in one folder with the sample data."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from napari_echowall import cli

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def pages():
    """The README, and then the manual in the order of its navigation."""
    navigation = (ROOT / "mkdocs.yml").read_text("utf-8").partition("\nnav:")[2]
    names = re.findall(r"\S+\.md", navigation)
    return [ROOT / "README.md", *(ROOT / "docs" / name for name in names)]


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def commands(script):
    lines = script.replace("\\\n", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def run_shell(script):
    """Run our commands. A benchmark takes minutes, so it need only exist."""
    for program, *arguments in commands(script):
        if benchmarks := [word for word in arguments if word.endswith(".py")]:
            assert all((ROOT / name).is_file() for name in benchmarks)
            continue
        assert program == "echowall", "fence what needs a checkout as bash"
        with pytest.raises(SystemExit) as exit:
            cli.main(arguments)
        assert exit.value.code == 0, shlex.join(arguments)


def test_no_example_escapes_the_test():
    assert set(pages()[1:]) == set(ROOT.glob("docs/**/*.md"))
    for page in pages():
        for language, text in blocks(page):
            assert language in ("python", "sh", "bash", "text", "math"), page
            if language == "bash":
                ours = [words for words in commands(text) if words[0] == "echowall"]
                assert all("--scheduler" in words for words in ours), page


def test_the_examples_run_in_order_in_one_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    chosen = pages()
    if find_spec("torch"):
        # A real run takes minutes, and tests/training shows that it learns.
        recipe = "napari_echowall.training.fine_tuning"
        monkeypatch.setattr(f"{recipe}._STEPS", 2)
        monkeypatch.setattr(f"{recipe}._SIMULATED_FRACTION", 0.001)
    else:
        chosen.remove(ROOT / "docs/training.md")
    for page in chosen:
        names = {"__name__": "example"}  # A page stands alone, but its files stay.
        for language, text in blocks(page):
            if language == "python":
                exec(compile(text, str(page), "exec"), names)
            elif language == "sh":
                run_shell(text)
    assert {"case.echowall", "apical.echowall"} <= {p.name for p in tmp_path.iterdir()}
