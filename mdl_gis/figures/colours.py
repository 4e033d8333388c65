"""The colours of the pictures, and of the QGIS style, which must load without the engine."""

BEFORE, AFTER, MARK = "#a8adb4", "#0b5cad", "#d9480f"
#: For the segments at which a model beat the chords.
MODEL_COLOURS = {"square": "#cc79a7", "arc": "#e69f00", "smooth": "#009e73", "line": "#56b4e9"}
