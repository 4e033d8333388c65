"""Add layers to a KML file. GDAL's own update would rewrite the rest, and lose its styles."""

from __future__ import annotations

import re
from pathlib import Path

from ..errors import MdlError
from .markup import Element, Markup
from .target import Target

_CONTAINERS = ("Document", "Folder")
_ID = re.compile(r'(<(?:Schema|Placemark|Document|Folder)\b[^<>]* id="[^"]*|<SchemaData schemaUrl="#[^"]*)"')


def _named(container: Element, name: str) -> Element | None:
    """The innermost container of that name: the document around a folder often has its name too."""
    inner = (_named(child, name) for child in container.children if child.name in _CONTAINERS)
    return next(filter(None, inner), container if container.text_of("name").lower() == name.lower() else None)


def merge(path: Path, fresh: Path, target: Target) -> None:
    """Put the layers that GDAL wrote to `fresh` into the file at `path`."""
    old, new = Markup(path.read_bytes(), str(target.path)), Markup(fresh.read_bytes(), fresh.name)
    top = next((found for found in old.root.all("Document") if found.tag == found.name and found.children), None)
    if top is None:
        raise MdlError(f"cannot add to {target.path}, as it has no <Document> with content: write it anew")
    size = path.stat().st_size

    def copied(elements: list[Element]) -> bytes:
        # The file grows with each addition, so its size makes the new ids unique.
        return old.encode(_ID.sub(rf'\1.{size}"', b"".join(new.source(x.start, x.stop) for x in elements).decode()))

    (document,) = new.root.all("Document")
    features = (child.start for child in top.children if child.name in (*_CONTAINERS, "Placemark"))
    old.insert(next(features, top.close), copied(document.all("Schema")))
    for layer in (child for child in document.children if child.name in _CONTAINERS):
        there = _named(top, layer.text_of("name"))
        if there is None or (there is top and not target.append):
            old.insert(top.close, copied([layer]))
        elif target.append:
            old.insert(there.close, copied(layer.all("Placemark")))
        elif target.overwrite:
            old.replace(there, copied([layer]))
        else:
            raise MdlError(f"{target.path} already has the layer {layer.text_of('name')!r}: give -append or -nln")
    path.write_bytes(old.to_bytes())
