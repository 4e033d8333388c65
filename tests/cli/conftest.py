from typing import NamedTuple

import pytest
from cli_support import districts

from mdl_gis.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def compiled(tmp_path_factory):
    """The first run ever says that it is compiling, which would be one line too many in the tests that count them."""
    folder = tmp_path_factory.mktemp("first")
    districts().to_file(folder / "in.gpkg")
    assert main([str(folder / "out.gpkg"), str(folder / "in.gpkg")]) == 0


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        capfd.readouterr()
        return Result(main([str(argument) for argument in arguments]), *capfd.readouterr())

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
