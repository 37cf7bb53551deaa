"""A YAML file as a small tree of text with line numbers. YAML never gets to interpret a scalar."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from fpgen.base.errors import InputError
from fpgen.spec.characters import (
    LINE_BREAKS,
    SPACES,
    describe,
    require_sure_meaning,
    without_comment,
    without_curly_quotes,
)
from fpgen.spec.pasted import join_colon_hex

MAX_BYTES = 1_000_000
MAX_NODES = 2000
MAX_DEPTH = 64

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "map", "seq", "null"))}
_SPACES = str.maketrans(dict.fromkeys(SPACES, " ") | {"\ufeff": "", "\t": "    "})
_FORBIDDEN = re.compile(f"[{LINE_BREAKS}]|{yaml.reader.Reader.NON_PRINTABLE.pattern}")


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
class YamlNode:
    place: str  # file:line
    text: str | None = None  # a scalar's characters
    items: list["YamlNode"] = field(default_factory=list)  # a list's items, or a mapping's keys and values in turn
    is_mapping: bool = False
    size: int = 1  # nodes, with aliases expanded
    is_block: bool = False  # whether it is a scalar whose lines start below its place, and are kept
    file: Sequence[str] = field(default=(), repr=False)  # the lines of a scalar's file
    span: tuple[int, int, int, int] = (0, 0, -1, 0)  # the line and column where it starts there, and where it ends

    @property
    def is_folded(self) -> bool:
        """Whether YAML may have joined some of its lines."""
        return not self.is_block and self.span[2] > self.span[0]

    def as_written(self) -> list[tuple[str, str]]:
        """A scalar's lines in the file, each with its place, and with every character in its column."""
        first, start, last, end = self.span
        lines = list(self.file[first : last + 1])
        if lines:
            lines[-1] = lines[-1][:end] if last < len(self.file) else lines[-1]
            lines[0] = " " * start + lines[0][start:]
        source = self.place.rpartition(":")[0]
        return [(f"{source}:{number}", line) for number, line in enumerate(lines, first + 1)]

    def mathematics(self, what: str) -> str:
        """A scalar. A character that has no sure meaning is refused here, where its column is known."""
        text = self.scalar(what)
        if not text.isascii() and not re.search("[“”‘’]", (self.text or "").strip()[:1]):
            for place, line in self.as_written():
                with blamed_on(place):
                    require_sure_meaning(without_comment(line))
        return text

    @property
    def is_empty(self) -> bool:
        return not self.items and (self.text or "").strip().lower() in ("", "~", "null")

    def scalar(self, what: str) -> str:
        if self.text is None:
            raise LocatedError(f"{self.place}: {what} must be one value, not a list or a mapping; put it in quotes")
        return without_curly_quotes(self.text).strip()

    def lines(self, what: str) -> list[tuple[str, str]]:
        """A scalar's lines, each with its place."""
        self.mathematics(what)
        source, _, first = self.place.rpartition(":")
        lines = enumerate(re.split(r"\r\n?|\n", self.text or ""), 1)
        return [(f"{source}:{int(first) + index}" if self.is_block else self.place, line) for index, line in lines]

    def listed(self) -> list["YamlNode"]:
        """The items of a list; one word, or words between commas, will do."""
        if self.text is None:
            return self.items
        return [YamlNode(self.place, word) for word in self.text.replace(",", " ").split()]

    def pairs(self) -> list[tuple["YamlNode", "YamlNode"]]:
        """A mapping's keys and values, with YAML's `<<` merged in."""
        pairs = list(zip(self.items[::2], self.items[1::2]))
        own = [(key, value) for key, value in pairs if not (key.text == "<<" and value.is_mapping)]
        merged = [pair for key, value in pairs if key.text == "<<" and value.is_mapping for pair in value.pairs()]
        return own + [pair for pair in merged if all(pair[0].text != key.text for key, _ in own)]


class _Decoder(yaml.reader.Reader):
    """Bytes to text as YAML defines it: UTF-8, or UTF-16 after its mark."""

    def check_printable(self, data: str) -> None:
        """Left for when lines can be counted."""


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
        try:
            return str(_Decoder(data).prefix(len(data))).removeprefix("\ufeff").removesuffix("\0")
        except yaml.reader.ReaderError as error:
            line = data.count(b"\n", 0, error.position) + 1
            raise LocatedError(
                f"{path}:{line}: the byte {data[error.position]:#x} is not {error.encoding.upper()}, "
                "so the file has another encoding; save it as UTF-8"
            ) from None


def parse_document(text: str, source: str) -> YamlNode:
    text = re.sub(r"\r\n?", "\n", text).translate(_SPACES).rstrip("\x1a")
    text = re.sub(r"(?m)^```\w* *$", "", text)  # the fence round a spec copied from Markdown
    if "\0" in text:
        raise LocatedError(f"{source}:1: it has zero bytes, as in UTF-32 or UTF-16 with no mark; save it as UTF-8")
    if found := _FORBIDDEN.search(text):
        line, column = text.count("\n", 0, found.start()) + 1, found.start() - text.rfind("\n", 0, found.start())
        raise LocatedError(
            f"{source}:{line}: the control character {describe(found[0])}, in column {column}, is not allowed; "
            "remove it, or start a new line there"
        )
    text = join_colon_hex(text)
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
    return documents[0] if documents else YamlNode(source, is_mapping=True)


def _compose(text: str, source: str) -> list[YamlNode]:
    """Builds the tree from parser events, so that a bomb is refused as it is read."""
    open_nodes: list[tuple[YamlNode, str | None]] = [(YamlNode(source), None)]
    anchors: dict[str | None, YamlNode] = {}
    total, lines = 0, text.split("\n")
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
            node = anchors[event.anchor] = YamlNode(place, text=event.value, is_block=event.style == "|", file=lines)
            if (start := event.start_mark) and (end := event.end_mark):
                node.span = start.line, start.column, end.line, end.column
        else:
            node = YamlNode(place, is_mapping=isinstance(event, yaml.MappingStartEvent))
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
