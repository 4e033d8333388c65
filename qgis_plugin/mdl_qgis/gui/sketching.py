"""Simplifies what is in view and draws it, off the window's thread."""

from __future__ import annotations

import struct
import threading
from typing import Any, NamedTuple

from qgis.core import (
    QgsCoordinateTransform,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapSettings,
    QgsProcessingFeedback,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPen

from mdl_gis import Cancelled, MdlError
from mdl_gis.figures.colours import MARK
from mdl_gis.geometry.wkb import COLLECTION_CODE, Wkb
from mdl_gis.options import Options

from .. import accelerator, library
from ..features import batches, crs_text
from ..i18n import tr

#: The most vertices in view, without Numba and with it.
MOST_VERTICES = 50_000, 3_000_000
#: Dims the map under the result.
_VEIL = QColor(255, 255, 255, 150)


class View:
    """A layer as the canvas shows it now. Make it on the window's thread."""

    def __init__(self, layer: QgsVectorLayer, settings: QgsMapSettings) -> None:
        self.settings, self.crs = QgsMapSettings(settings), crs_text(layer.crs())
        self.transform: QgsCoordinateTransform = settings.layerTransform(layer)
        self._source = QgsVectorLayerFeatureSource(layer)
        self._wkb: Wkb | None = None
        self._extent = settings.outputExtentToLayerExtent(layer, settings.visibleExtent())

    def wkb(self, most: int, feedback: QgsProcessingFeedback) -> Wkb:
        """The features that reach into it, whole. They are read once."""
        if self._wkb is None:
            request, blobs, size = QgsFeatureRequest().setFilterRect(self._extent).setNoAttributes(), [], 0
            for batch in batches(self._source.getFeatures(request), 0, feedback):
                blobs += (new := [feature.geometry().asWkb().data() for feature in batch])
                if (size := size + sum(map(len, new))) > 16 * most:
                    raise MdlError(tr("Zoom in to preview: the features in view have over {:,} vertices.").format(most))
            self._wkb = Wkb.from_list(blobs)
        return self._wkb

    def picture(self, wkb: Wkb) -> QImage:
        lines, ratio = QgsGeometry(), self.settings.devicePixelRatio()
        blobs = list(filter(None, wkb.to_list()))
        lines.fromWkb(b"".join([struct.pack("<BII", 1, COLLECTION_CODE, len(blobs)), *blobs]))
        lines.transform(self.transform)
        lines.mapToPixel(self.settings.mapToPixel())
        image = QImage(self.settings.deviceOutputSize(), QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(ratio)
        image.fill(_VEIL)
        painter = QPainter(image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(MARK).darker(115), 0))  # Qt draws a wider line many times slower.
        lines.draw(painter)
        painter.end()
        return image


class Sketch(NamedTuple):
    #: It is out of date once this is cancelled.
    ticket: QgsProcessingFeedback
    #: A picture and the run's summary, or else why there is none.
    image: QImage | None
    summary: Any
    failure: str


class Sketcher(QObject):
    """Works on the latest request, and abandons the earlier ones."""

    done = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._ticket, self._turn = QgsProcessingFeedback(), threading.Lock()

    def cancel(self) -> None:
        self._ticket.cancel()

    def request(self, view: View, given: dict[str, Any]) -> None:
        self.cancel()
        self._ticket = QgsProcessingFeedback()
        threading.Thread(target=self._work, args=(view, given, self._ticket), daemon=True).start()

    def _work(self, view: View, given: dict[str, Any], ticket: QgsProcessingFeedback) -> None:
        with self._turn:
            try:
                sketch = _sketch(view, given, ticket)
            except Cancelled:
                return
            except Exception as error:  # It would otherwise end with the thread, unseen.
                sketch = Sketch(ticket, None, None, str(error))
        self.done.emit(sketch)


def _sketch(view: View, given: dict[str, Any], ticket: QgsProcessingFeedback) -> Sketch:
    wkb = view.wkb(MOST_VERTICES[accelerator.load_engine(ticket)], ticket)
    from mdl_gis.engine.pipeline import simplify_quietly
    from mdl_gis.engine.source import Hints
    from mdl_gis.figures.figures import Figures

    if view.crs:
        library.require("pyproj")
    options = Options.parse({**given, "crs": view.crs, "progress": lambda _: not ticket.isCanceled()})
    outcome = simplify_quietly(wkb, options, Hints())
    return Sketch(ticket, view.picture(outcome.wkb), Figures(outcome).brief, "")
