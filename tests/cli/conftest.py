import re
from typing import NamedTuple

import pytest
from cli_support import districts

from mdl_gis.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        # Which test first makes the engine compile, and say so, depends on the cache.
        return Result(status, out, re.sub(r".*Compiling mdl-gis .*\n", "", err))

    return command


@pytest.fixture
def run(command):
    def run(*arguments):
        result = command(*arguments)
        assert result.status == 0, result.err
        return result

    return run


@pytest.fixture
def refused(command):
    """Runs a command that must fail with one line, and returns that line."""

    def refused(*arguments):
        result = command(*arguments)
        assert result.status != 0
        assert result.err.count("\n") == 1, result.err
        assert result.err.startswith("mdl-simplify: error: ")
        return result.err

    return refused


@pytest.fixture
def source(command):
    """in.gpkg, with the layer `districts`."""
    districts().to_file("in.gpkg", layer="districts")
    return "in.gpkg"
