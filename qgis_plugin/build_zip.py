"""Build the ZIP that QGIS installs: the plugin, with mdl_gis inside it."""

from __future__ import annotations

import argparse
import ast
import configparser
import io
import re
import sys
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PLUGIN = PROJECT / "qgis_plugin" / "mdl_qgis"
LIBRARY = PROJECT / "mdl_gis"
#: What the QGIS plugin repository asks of whoever publishes the plugin.
PUBLISHER_FIELDS = ("email", "homepage", "repository", "tracker")


def library_version() -> str:
    """Read, not imported, so that building needs nothing installed."""
    return re.findall(r'^__version__ = "(.+)"$', (LIBRARY / "__init__.py").read_text("utf-8"), re.MULTILINE)[0]


def metadata(fields: dict[str, str]) -> str:
    parser = configparser.ConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read(PLUGIN / "metadata.txt", "utf-8")
    # QGIS reads the file with interpolation, where a percent-encoded address would be a syntax error.
    parser["general"].update({name: value.replace("%", "%%") for name, value in fields.items()})
    text = io.StringIO()
    parser.write(text, space_around_delimiters=False)
    return text.getvalue()


def imported_by(file: Path) -> set[Path]:
    """The library's files that this one imports anywhere, with the packages that hold them."""
    found = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            base = (file.parents[node.level - 1] if node.level else PROJECT).joinpath(*(node.module or "").split("."))
            for module in (*base.parents, base, *(base / name.name for name in node.names)):
                found |= {module.parent / f"{module.name}.py", module / "__init__.py"}
    return {path for path in found if LIBRARY in path.parents and path.is_file()}


def needed_library() -> set[Path]:
    """What the plugin imports. Beside GeoPandas the package imports its accessor, whose methods must then work."""
    found = {LIBRARY / f"{name}.py" for name in ("accessor", "api", "explanation", "topojson")}
    waiting = [*PLUGIN.rglob("*.py"), *found]
    while waiting:
        waiting += (new := imported_by(waiting.pop()) - found)
        found |= new
    return found


def build(folder: Path, publisher: dict[str, str]) -> Path:
    """The same sources give the same bytes."""
    version, own = library_version(), (path for path in PLUGIN.rglob("*") if path.suffix in (".py", ".svg", ".qm"))
    files = {
        "metadata.txt": metadata({"version": version, **publisher}).encode(),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        **{path.relative_to(PLUGIN).as_posix(): path.read_bytes() for path in own},
        **{f"bundled/{path.relative_to(PROJECT).as_posix()}": path.read_bytes() for path in needed_library()},
    }
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{PLUGIN.name}-{version}.zip"
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(f"{PLUGIN.name}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write the ZIP")
    parser.add_argument("--author", help="the publisher's name, in place of the project's")
    for name in PUBLISHER_FIELDS:
        parser.add_argument(f"--{name}", help="needed to upload to the QGIS plugin repository")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    try:
        print(build(given.pop("folder"), given))
    except OSError as error:
        sys.exit(f"cannot build the ZIP: {error}")
    if missing := [f"--{name}" for name in PUBLISHER_FIELDS if name not in given]:
        print(f"QGIS can install this ZIP. The plugin repository also needs {', '.join(missing)}.", file=sys.stderr)


if __name__ == "__main__":
    main()
