"""The README's examples run. This file needs no test extra, so it also runs on the lowest declared versions."""

import re
import shlex
import shutil
from pathlib import Path

import geopandas

from mdl_gis.cli import main

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text("utf-8")


def test_python(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", README, re.DOTALL):
        exec(block, names)
    assert names["simple"].count_coordinates().sum() < names["bands"].count_coordinates().sum() / 4


def test_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "sample_data", "sample_data")
    commands = re.findall(r"(?:^|/bin/)mdl-simplify ([^#\n]*)", README, re.MULTILINE)
    assert len(commands) == 5
    for words in map(shlex.split, commands):
        assert main(words) == 0
        target = next(word for word in words if not word.startswith("-"))
        result = geopandas.read_file(target, layer="tracks" if target.endswith(".gpx") else 0)
        assert len(result) and result.is_valid.all()
