"""The rebuild can leave out rings and parts, and says which source row each of its rows is."""

import numpy as np
import pytest
import shapely

from mdl_gis.engine.outcome import assemble
from mdl_gis.engine.pipeline import solve
from mdl_gis.engine.source import Hints, gather
from mdl_gis.figures.figures import Figures
from mdl_gis.geometry.shapes import from_wkb, to_wkb
from mdl_gis.options import Options
from mdl_gis.runtime.workers import Workers

SHELL, HOLE, OTHER = "(0 0, 9 0, 9 9, 0 0)", "(5 1, 8 1, 8 4, 5 1)", "(20 0, 29 0, 29 9, 20 0)"


def without(texts, paths):
    options, workers = Options.parse({"keep": 1}), Workers(1)
    solved = solve(gather(to_wkb(shapely.from_wkt(texts)), options, Hints(), workers), options, workers)
    return assemble(solved._replace(omitted=np.isin(np.arange(solved.problem.paths), paths)), options, workers)


@pytest.mark.parametrize(
    ("before", "paths", "after"),
    [
        (f"POLYGON ({SHELL}, {HOLE})", [1], f"POLYGON ({SHELL})"),
        (f"MULTIPOLYGON (({SHELL}, {HOLE}), ({OTHER}))", [0], f"MULTIPOLYGON (({OTHER}))"),
        (f"MULTIPOLYGON (({SHELL}, {HOLE}), EMPTY, ({OTHER}))", [1, 2], f"MULTIPOLYGON (({SHELL}), EMPTY)"),
        ("MULTILINESTRING ZM ((0 0 1 2, 1 1 3 4), (5 5 5 6, 6 7 7 8))", [0], "MULTILINESTRING ZM ((5 5 5 6, 6 7 7 8))"),
        (
            "GEOMETRYCOLLECTION (GEOMETRYCOLLECTION (MULTIPOINT (1 1), POINT (2 2)), POINT (3 3), POINT (4 4))",
            [0, 2],
            "GEOMETRYCOLLECTION (GEOMETRYCOLLECTION (MULTIPOINT EMPTY, POINT (2 2)), POINT (4 4))",
        ),
    ],
)
def test_rings_and_parts_go(before, paths, after):
    outcome = without([before, "POINT (50 50)"], paths)
    assert from_wkb(outcome.wkb).tolist() == shapely.from_wkt([after, "POINT (50 50)"]).tolist()
    assert outcome.changed.tolist() == [True, False]
    assert Figures(outcome).summary.vertices_after == shapely.get_num_coordinates(from_wkb(outcome.wkb)).sum()


def test_feature_that_loses_everything_loses_its_row():
    texts = ["LINESTRING (0 -1, 9 -1)", None, f"POLYGON ({OTHER})", "POINT EMPTY", f"POLYGON ({SHELL}, {HOLE})"]
    outcome = without(texts, [0, 2])
    assert outcome.rows.tolist() == [1, 2, 3]
    assert from_wkb(outcome.wkb).tolist() == shapely.from_wkt(texts[1:4]).tolist()
    assert Figures(outcome).features["area_change"].tolist() == [0, 0, 0, 0, -1]
