"""Runs inside the QGIS desktop, for run.py: how long the preview takes to follow its slider, on each layer."""

from __future__ import annotations

import os
import re
import time

import numpy as np
from on_screen import pause, start, wait_for
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface, plugins


def measure(path: str) -> list[float]:
    """The vertices in view, the median and the longest update, and the window's longest pause."""
    desktop, ticks, times = plugins["mdl_qgis"].desktop, [], []
    QgsProject.instance().clear()
    layer = iface.addVectorLayer(path, "", "ogr")
    pause(1)
    desktop.open_preview()
    iface.mapCanvas().setDestinationCrs(layer.crs())
    iface.mapCanvas().setExtent(layer.extent())
    for place in 0, 20:  # These compile.
        desktop.preview.slider.setValue(place)
        desktop.preview.refresh()
        wait_for(desktop.preview.updated)
    pause(2)
    clock = QTimer(interval=5, timeout=lambda: ticks.append(time.perf_counter()))
    clock.start()
    for place in range(40, -1, -4):
        began = time.perf_counter()
        desktop.preview.slider.setValue(place)
        wait_for(desktop.preview.updated)
        iface.mapCanvas().viewport().repaint()
        times.append(time.perf_counter() - began)
    in_view = int(re.findall(r"of ([\d,]+)", desktop.preview.figures.text())[0].replace(",", ""))
    return [in_view, float(np.median(times)), max(times), float(np.diff(ticks).max())]


start(lambda: [measure(path) for path in os.environ["MDL_LAYERS"].split(os.pathsep)])
