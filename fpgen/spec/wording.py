"""Pieces of error messages: a user's text made safe to print, and the nearest valid word."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

from fpgen.base.errors import InputError

_LONGEST_QUOTE = 60


def quoted(text: str) -> str:
    """A user's text on one line, cut short, with control characters escaped."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def keyword(text: str) -> str:
    """The form in which keywords are compared: letter case, `-` and `_` make no difference."""
    return "_".join(unicodedata.normalize("NFKC", text).lower().replace("-", " ").split())


def suggestion(text: str, choices: Iterable[str]) -> str:
    """The way out of an unknown word: the one choice that it misspells, if there is one, and then all of them."""
    choices = list(choices)
    near = [choice for choice in choices if _misspells(text[:_LONGEST_QUOTE], choice)]
    listed = ", ".join(choices)
    return f"did you mean '{near[0]}'? The choices are {listed}" if len(near) == 1 else f"use one of {listed}"


def _misspells(text: str, choice: str) -> bool:
    """Another number, another word or another short word names another thing: cortex-m0, p256_n, secp256r1."""
    parts = "[a-z]+|[0-9]+" if re.search("[0-9]", text) else "[a-z]+"
    typed, meant = (re.findall(parts, keyword(each)) for each in (text, choice))
    return "".join(typed) == "".join(meant) or (len(typed) == len(meant) and all(map(_same_word, typed, meant)))


def _same_word(typed: str, meant: str) -> bool:
    if meant.isdigit():
        return typed == meant
    return set(typed) == set(meant) or (len(meant) > 3 and difflib.SequenceMatcher(None, typed, meant).ratio() >= 0.75)


def choose(what: str, text: str, choices: Iterable[str]) -> str:
    """The choice that `text` names."""
    choices = list(choices)
    for choice in choices:
        if keyword(choice) == keyword(text):
            return choice
    raise InputError(f"unknown {what} {quoted(text)}; {suggestion(text, choices)}")
