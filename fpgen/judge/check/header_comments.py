"""Only a header's comments tell a caller the radix, the bound and what a formula computes, so they are judged too."""

import re
from pathlib import Path

from fpgen.base.comments import in_comment
from fpgen.base.errors import CheckError
from fpgen.contract.kernels import Signature
from fpgen.contract.manifest import Manifest

_COMMENT = re.compile(r"/\*((?:[^*]|\*(?!/))*)\*/")
_CODE_INDENT = 4


def require_true_comments(header: Path, manifest: Manifest) -> None:
    text = header.read_text(encoding="utf-8", errors="replace")

    def refusal(fact: str) -> CheckError:
        return CheckError(f"{header}: it disagrees with the manifest, by which {fact}")

    radix = re.search(r"\bradix = (?:2\^(\d{1,5})|1)\.", text)
    bound = re.search(r"limbs, with a value below (\d{0,5})p\.", text)
    square = re.search(r"F_p\[i\], with i\^2 = (-?\d{1,1300}):", text)
    if radix and 1 << int(radix[1] or 0) != manifest.radix:
        raise refusal(f"the radix is {manifest.radix:#x}")
    if bound and int(bound[1] or 1) * manifest.prime != manifest.bound:
        raise refusal(f"the bound is {manifest.bound:#x}")
    if square and int(square[1]) != manifest.square_of_i:
        raise refusal(f"i^2 is {manifest.square_of_i}")
    for kernel, record in manifest.kernels.items():
        is_curve_s = manifest.curve and kernel.startswith("curve_")  # the header gives no text of those
        if record.formula and not is_curve_s and (found := _declaration(text, record.symbol)):
            comment, parameters = found
            signature = manifest.signature(kernel)
            if comment and not _states(comment, signature):
                raise refusal(f"{record.symbol} has {signature.summary}, and computes\n{record.formula.body}")
            names = [re.findall(r"\w+", parameter.partition("[")[0])[-1:] for parameter in parameters.split(",")]
            due = [argument.name for argument in signature.arguments]
            spellings = [(own, f"{own}_") for own in due]
            if any(
                name[0] not in own and any(name[0] in other for other in spellings)
                for name, own in zip(names, spellings)
                if name
            ):
                raise refusal(f"the arguments of {record.symbol} are {', '.join(due)}")


def _declaration(text: str, symbol: str) -> tuple[str, str] | None:
    """The comments between a function's prototype and the declaration before it, and its parameters."""
    code = _COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    found = re.search(rf"\b(?:void|int)\s+{symbol}\s*\(([^)]*)\)", code)
    if not found:
        return None
    before = text[code.rfind(";", 0, found.start()) + 1 : found.start()]
    comments = [one for one in _COMMENT.findall(before) if not one.startswith(" The kernels, in ")]
    return "\n".join(comments), found[1]


def _states(comment: str, signature: Signature) -> bool:
    """Whether it has the layout of the arrays and the body, however they are wrapped, and no other statement."""
    definition = signature.definition
    assert definition
    lines = [line for raw in comment.split("\n") if (line := re.sub(r"^\s*\*(?: |$)", "", raw).rstrip())]
    body = [line for line in definition.body.split("\n") if line.strip()]
    _take(lines, in_comment(definition.note))
    summary, stated = _take(lines, signature.summary), _take(lines, "".join(body))
    if not summary or (body and not stated):
        return False
    if any(map(_indentation, body)) and _nesting(stated) != _nesting(body):
        return False
    return not any(
        re.match(r"\s*[\w,\[\]() ]+=|\s*\w+\(", line) for line in lines if _indentation(line) >= _CODE_INDENT
    )


def _take(lines: list[str], text: str) -> list[str]:
    """Remove and return the first run of lines that spells the text, spaces aside."""
    wanted, pieces = "".join(text.split()), ["".join(line.split()) for line in lines]
    for start in range(len(lines)):
        end, length = start, 0
        while end < len(lines) and wanted.startswith(pieces[end], length):
            end, length = end + 1, length + len(pieces[end])
        if length == len(wanted):
            run, lines[start:end] = lines[start:end], []
            return run
    return []


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _nesting(lines: list[str]) -> list[int]:
    return [_indentation(line) - _indentation(lines[0]) for line in lines]
