"""Data flows one way: imports have no cycle, even those inside functions or for types alone."""

import ast
import graphlib
import re

from maps import ROOT

PACKAGE = ROOT / "mdl_gis"


def imports():
    """The files that each file imports."""
    found = {}
    for file in PACKAGE.rglob("*.py"):
        found[file] = set()
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                for name in node.names:
                    places = (base / f"{name.name}.py", base.with_suffix(".py"), base / name.name / "__init__.py")
                    found[file].add(next((place for place in places if place.exists()), base / "__init__.py"))
    return found


def test_files_have_no_cycle():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 80


def test_folders_import_only_those_listed_before_them():
    order = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.MULTILINE)
    assert set(order) == {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    for file, others in imports().items():
        mine, *theirs = (path.relative_to(PACKAGE).parts[0] for path in (file, *others))
        if mine in order:
            assert all(order.index(other) <= order.index(mine) for other in theirs if other in order), file
