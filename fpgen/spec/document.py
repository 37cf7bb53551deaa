"""A YAML file as a small tree of text with line numbers. YAML never gets to interpret a scalar."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from fpgen.base.errors import InputError
from fpgen.spec.pasted import join_colon_hex
from fpgen.spec.wording import quoted

MAX_BYTES = 1_000_000
MAX_NODES = 2000
MAX_DEPTH = 64

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "map", "seq", "null"))}
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ") | {"\ufeff": "", "\t": "    "})


class LocatedError(InputError):
    """An input error whose message already names its file and line."""


@contextmanager
def blamed_on(place: str) -> Iterator[None]:
    """Puts `place` before the message of any input error that names none yet."""
    try:
        yield
    except LocatedError:
        raise
    except InputError as error:
        raise LocatedError(f"{place}: {error}") from None


@contextmanager
def mixed_indents_noted(text: str) -> Iterator[None]:
    """A line may then belong to another key than its writer saw, so an input error says so."""
    try:
        yield
    except LocatedError as error:
        tabbed = [number for number, line in enumerate(text.splitlines(), 1) if line.startswith("\t")]
        if not tabbed or "\n " not in text:
            raise
        raise LocatedError(f"{error} (line {tabbed[0]} starts with a tab, which counts as four spaces)") from None


@dataclass
class Node:
    place: str  # file:line
    text: str | None = None  # a scalar's characters
    items: list["Node"] = field(default_factory=list)  # a list's items, or a mapping's keys and values in turn
    is_mapping: bool = False
    size: int = 1  # nodes, with aliases expanded
    is_block: bool = False  # whether it is a scalar whose lines start below its place, and are kept

    @property
    def is_empty(self) -> bool:
        return not self.items and (self.text or "").strip().lower() in ("", "~", "null")

    def scalar(self, what: str) -> str:
        if self.text is None:
            raise LocatedError(f"{self.place}: {what} must be one value, not a list or a mapping; put it in quotes")
        return self.text.strip().strip("“”‘’")

    def lines(self, what: str) -> list[tuple[str, str]]:
        """A scalar's lines, each with its place."""
        self.scalar(what)
        source, _, first = self.place.rpartition(":")
        lines = enumerate((self.text or "").split("\n"), 1)
        return [(f"{source}:{int(first) + index}" if self.is_block else self.place, line) for index, line in lines]

    def listed(self) -> list["Node"]:
        """The items of a list; one word, or words between commas, will do."""
        if self.text is None:
            return self.items
        return [Node(self.place, word) for word in self.text.replace(",", " ").split()]

    def pairs(self) -> list[tuple["Node", "Node"]]:
        """A mapping's keys and values, with YAML's `<<` merged in."""
        pairs = list(zip(self.items[::2], self.items[1::2]))
        own = [(key, value) for key, value in pairs if not (key.text == "<<" and value.is_mapping)]
        merged = [pair for key, value in pairs if key.text == "<<" and value.is_mapping for pair in value.pairs()]
        return own + [pair for pair in merged if all(pair[0].text != key.text for key, _ in own)]


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or UTF-32, with or without a mark, or a Windows code page."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    for candidate in (encoding, "cp1252") if encoding == "utf-8-sig" else (encoding,):
        try:
            return data.decode(candidate)
        except UnicodeDecodeError:
            continue
    raise InputError("this is not text in an encoding that fpgen knows; save it as UTF-8")


def read_text(path: Path) -> str:
    """A small text file's contents."""
    with blamed_on(str(path)):
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read it ({error.strerror}); give the path of a readable file") from None
        if len(data) > MAX_BYTES:
            raise InputError("the file is over 1 MB, far more than it needs; check that it is the right file")
        return decode(data)


def parse_document(text: str, source: str) -> Node:
    text = re.sub(r"\r\n?", "\n", text).translate(_SPACES).rstrip("\x1a")
    text = re.sub(r"(?m)^```\w* *$", "", text)  # the fence round a spec copied from Markdown
    text = join_colon_hex(text)
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise LocatedError(f"{source}:{line}: the control character {quoted(control[0])} is not allowed; remove it")
    try:
        documents = [node for node in _compose(text, source) if not node.is_empty]
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        if error.problem_mark and "block" in (error.context or ""):
            mark = error.problem_mark
        raise LocatedError(
            f"{source}:{mark.line + 1 if mark else 1}: this is not valid YAML ({error.problem}); "
            "check the indentation and brackets, or put the value in quotes"
        ) from None
    if len(documents) > 1:
        raise LocatedError(f"{documents[1].place}: a second YAML document starts here; keep one spec in each file")
    return documents[0] if documents else Node(source, is_mapping=True)


def _compose(text: str, source: str) -> list[Node]:
    """Builds the tree from parser events, so that a bomb is refused as it is read."""
    open_nodes: list[tuple[Node, str | None]] = [(Node(source), None)]
    anchors: dict[str | None, Node] = {}
    total = 0
    for event in yaml.parse(text, Loader=_LOADER):
        place = f"{source}:{event.start_mark.line + 1}" if event.start_mark else source
        if isinstance(event, yaml.CollectionEndEvent):
            node, anchor = open_nodes.pop()
            node.size += sum(item.size for item in node.items)
            anchors[anchor] = node
        if not isinstance(event, yaml.NodeEvent):
            continue
        if getattr(event, "tag", None) not in _PLAIN_TAGS:
            raise LocatedError(f"{place}: a spec takes no YAML tags; remove the word that starts with `!`")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise LocatedError(f"{place}: this alias names no finished anchor; write the value out")
            node = anchors[event.anchor]
        elif isinstance(event, yaml.ScalarEvent):
            node = anchors[event.anchor] = Node(place, text=event.value, is_block=event.style == "|")
        else:
            node = Node(place, is_mapping=isinstance(event, yaml.MappingStartEvent))
        open_nodes[-1][0].items.append(node)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((node, event.anchor))
        total += node.size
        if total > MAX_NODES:
            raise LocatedError(
                f"{place}: with its aliases expanded, the spec has over {MAX_NODES:,} values; cut it down"
            )
        if len(open_nodes) > MAX_DEPTH:
            raise LocatedError(
                f"{place}: the YAML is nested more than {MAX_DEPTH} deep; a spec needs seven levels at most"
            )
    return open_nodes[0][0].items
