"""Reproduce the three regimes of Solina and Leonardis's Figure 4: python docs/examples/solina_leonardis.py OUT.png

A square wave is one level with noise if it is low, and many exact levels if it is high. In between, its length decides.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import shapely

import mdl_gis


def signal(height, periods):
    values = np.tile([0] * 4 + [height] * 4, periods)
    found = mdl_gis.segment_signal(values)
    levels = found.levels.repeat(np.diff(found.intervals).ravel())
    return [np.c_[np.arange(len(values) + 1).repeat(2)[1:-1], y.repeat(2)] for y in (values, levels)], len(found.levels)


def line(height, periods):
    x = np.arange(2 * periods + 1).repeat(2)[1:-1] * 16
    wave = np.c_[x, np.arange(len(x)) // 2 % 2 * height]
    result = np.array(mdl_gis.simplify(shapely.LineString(wave)).coords)
    return [wave, result], len(result) - 1


figure, panels = plt.subplots(4, 3, figsize=(12, 6.5), layout="constrained")
rows = [(signal, (1, 3, 100), 4), (signal, (1, 3, 100), 60), (line, (0.002, 0.6, 25), 1), (line, (0.002, 0.6, 25), 20)]
for row, (make, heights, periods) in zip(panels, rows):
    for axes, height in zip(row, heights):
        (source, model), pieces = make(height, periods)
        axes.plot(*source.T, color="#b9bec5", linewidth=3)
        axes.plot(*model.T, color="#0b5cad", linewidth=1)
        title = f"{make.__name__}, height {height}, {periods} periods: {pieces} {'piece' if pieces == 1 else 'pieces'}"
        axes.set(xticks=[], yticks=[], title=title.replace(" 1 periods", " 1 period"))
        print(title)
figure.savefig(sys.argv[1], dpi=90)
