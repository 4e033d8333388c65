"""An XML document that knows where its elements lie, so that some can change and every other byte stays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from xml.parsers import expat

from ..errors import MdlError
from .limits import MAX_LEVELS, too_deep


class Element:
    __slots__ = ("attributes", "children", "close", "content", "line", "name", "pieces", "start", "stop", "tag")

    def __init__(self, tag: str, attributes: dict[str, str], start: int, line: int) -> None:
        #: The tag as it is written, and without its prefix. Real files often leave a prefix undeclared.
        self.tag, self.name = tag, tag.rpartition(":")[2]
        self.attributes, self.line = attributes, line
        self.children: list[Element] = []
        self.pieces: list[str] = []
        #: The first byte of the element, of its content, of its closing tag, and of the next markup.
        self.start, self.content, self.close, self.stop = start, 0, 0, 0

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def all(self, *path: str) -> list[Element]:
        """The elements that these names lead down to."""
        found = [self]
        for name in path:
            found = [child for parent in found for child in parent.children if child.name == name]
        return found

    def text_of(self, name: str) -> str:
        """The trimmed text of the first child of that name, if any."""
        for child in self.children:
            if child.name == name:
                return child.text.strip()
        return ""

    def find(self, *names: str) -> Iterator[Element]:
        """The outermost descendants that have one of these names."""
        for child in self.children:
            if child.name in names:
                yield child
            elif child.children:
                yield from child.find(*names)


class _Reader:
    def __init__(self, name: str) -> None:
        self.top, self.encoding, self._name = Element("", {}, 0, 0), "utf-8", name
        self._open, self._closed = [self.top], self.top
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.XmlDeclHandler = self._declaration
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._characters, self._entity
        parser.CommentHandler = parser.StartCdataSectionHandler = parser.ProcessingInstructionHandler = self._markup

    def _declaration(self, _: str, encoding: str | None, __: int) -> None:
        self.encoding = encoding or self.encoding

    def _markup(self, *_: object) -> int:
        at, parent = self.parser.CurrentByteIndex, self._open[-1]
        self._closed.stop, parent.content = self._closed.stop or at, parent.content or at
        return at

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, self._markup(), self.parser.CurrentLineNumber)
        self._open[-1].children.append(element)
        self._open.append(element)
        if len(self._open) > MAX_LEVELS + 1:
            raise too_deep(self._name)

    def _end(self, _: str) -> None:
        self._open[-1].close = self._markup()
        self._closed = self._open.pop()

    def _characters(self, text: str) -> None:
        element = self._open[-1]
        element.content = element.content or self.parser.CurrentByteIndex
        element.pieces.append(text)

    def _entity(self, entity: str, _: object, value: str | None, *__: object) -> None:
        if "<" in (value or ""):
            raise ValueError(f"the entity {entity!r} holds elements, which cannot be edited in place")


class Markup:
    def __init__(self, data: bytes, name: str) -> None:
        # Strictly, nothing may stand before the declaration, but scripts often write a blank line there.
        self._body = data.lstrip()
        self._lead, self.name, self._changes = data[: len(data) - len(self._body)], name, dict[tuple[int, int], bytes]()
        reader = _Reader(name)
        try:
            reader.parser.Parse(self._body, True)
        except expat.ExpatError as error:
            raise MdlError(f"cannot read {name}: it is not well-formed XML: {error}") from error
        except MdlError:
            raise
        except (LookupError, ValueError) as error:
            raise MdlError(f"cannot read {name}: {error}") from error
        self.root = reader.top.children[0]
        opening = self._body[self.root.start : self.root.start + 2]
        self._encoding = {b"<\0": "utf-16-le", b"\0<": "utf-16-be"}.get(opening, reader.encoding)

    def fault(self, element: Element, problem: object) -> MdlError:
        line = element.line + self._lead.count(b"\n")
        return MdlError(f"cannot read {self.name}: line {line}: {problem}")

    def encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "xmlcharrefreplace")

    def source(self, start: int, stop: int) -> bytes:
        return self._body[start:stop]

    def cut(self, elements: Iterable[Element]) -> None:
        """Leave out these elements, each with the space after it."""
        self._changes.update(((element.start, element.stop), b"") for element in elements)

    def replace(self, element: Element, data: bytes) -> None:
        self._changes[element.start, element.stop] = data

    def insert(self, at: int, data: bytes) -> None:
        self._changes[at, at] = self._changes.get((at, at), b"") + data

    def set_text(self, element: Element, text: str) -> None:
        self._changes[element.content, element.close] = self.encode(text)

    def to_bytes(self) -> bytes:
        pieces, at = [self._lead], 0
        for (start, stop), data in sorted(self._changes.items()):
            pieces += [self._body[at:start], data]
            at = stop
        return b"".join([*pieces, self._body[at:]])
