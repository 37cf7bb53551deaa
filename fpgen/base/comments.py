"""A user's text inside a comment of C, assembly or Rust."""

import re

_ACTIVE_PAIRS = re.compile(r"\*(?=/)|/(?=\*)|\?(?=\?)|`(?=``)|~(?=~~)")  # comment marks, trigraphs, fences of doctests


def in_comment(text: str) -> str:
    """On one line, with nothing that could end the comment or join the next line to it, wherever it is wrapped."""
    visible = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(re.sub(r"\\(?= |$)", "(backslash)", _ACTIVE_PAIRS.sub(r"\g<0> ", visible)).split())
