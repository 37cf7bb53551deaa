"""Keep a C file's private names to itself, so that several generated files can share a translation unit."""

import re

_NO_NAMES = re.compile(r"__attribute__\(\([\w, ]+\)\)|/\*.*?\*/|\b[A-Z]+\(\w+\)(?= \w)", re.S)
_DEFINITIONS = re.compile(
    r"^(?:\w+ +| (?=static))*?(?:static|typedef|OPERATION)\b[^(\[=;{\n]*?(\w+) *[(\[=;]"  # function, array or type
    r"|^\} (\w+) *[=;]"  # what follows a struct or a union
    r"|^enum \{ (\w+)",
    re.M,
)
_MACROS = re.compile(r"^#define (?!FPGEN_)(\w+)", re.M)


def scoped(source: str, owner: str) -> str:
    """Rename what it defines at file scope by macros, after its own headers, and drop all its macros at the end."""
    start = list(re.finditer(r'^#include "\w+\.h"\n', source, re.M))[-1].end()
    opening, body = source[:start], source[start:]
    found = ("".join(groups) for groups in _DEFINITIONS.findall(_NO_NAMES.sub("", body)))
    names = [name for name in dict.fromkeys(found) if name != f"{owner}_lanes_answer"]
    renames = "".join(f"#define {name} fpgen_{name}_in_{owner}\n" for name in names)
    drops = "".join(f"#undef {name}\n" for name in dict.fromkeys([*names, *_MACROS.findall(body)]))
    return f"{opening}\n/* Private names, kept apart from other files' in a unity build. */\n{renames}{body}\n{drops}"
