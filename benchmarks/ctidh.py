"""CSIDH-512 and CTIDH-512 on x86-64 beside PyPI's highctidh, for docs/protocols.md: `make ctidh-figures`."""

import ctypes
import os
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from random import Random
from statistics import median
from typing import Any

from benchmarks.markdown import DOCS, processor, rewrite, table
from fpgen.cli.measure.session import NativeSession, Session
from fpgen.driver.protocol_folder import build_folder
from fpgen.schemes.catalogue import find_protocol

_NAMES = ("csidh512", "ctidh512")
_KEYS = 100
_PEER = "highctidh"
_PEER_RADIX = 1 << 512


def recoded(key: bytes, prime: int, to_peer: bool) -> bytes:
    """The peer's keys are in Montgomery form."""
    factor = pow(_PEER_RADIX, 1 if to_peer else -1, prime)
    return (int.from_bytes(key, "little") * factor % prime).to_bytes(len(key), "little")


def _milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def _works(peer: Any, sessions: dict[str, Session], seed: int) -> dict[tuple[str, str], Callable[[], object]]:
    """Each function of each library on fresh keys, once they have agreed on a shared value."""
    own = peer.generate_secret_key()
    theirs, scratch = own.derive_public_key(), peer.public_key()
    works: dict[tuple[str, str], Callable[[], object]] = {
        (_PEER, "public"): lambda: peer._lib.highctidh_512_action(*map(ctypes.byref, (scratch, peer.base, own))),
        (_PEER, "shared"): lambda: peer.csidh(scratch, theirs, own),
        (_PEER, "validate"): lambda: peer.validate(theirs),
    }
    for name, session in sessions.items():
        protocol, prime = session.folder.protocol, session.folder.field.prime
        secret, key = protocol.random_secret(protocol.parties[0], Random(seed)), recoded(bytes(theirs), prime, False)
        public = session.call("public", secret, seed=seed).output
        peer.csidh(scratch, peer.public_key_from_bytes(recoded(public, prime, True)), own)
        if recoded(bytes(scratch), prime, False) != session.call("shared", secret, key, seed=seed).output:
            raise SystemExit(f"{name} and {_PEER} disagree")
        for function, inputs in {"public": (secret,), "shared": (secret, key), "validate": (key,)}.items():
            works[name, function] = partial(_call, session, function, inputs)
    return works


def _call(session: Session, function: str, inputs: tuple[bytes, ...]) -> None:
    """With new random points each time, as the peer has."""
    session.call(function, *inputs, seed=int.from_bytes(os.urandom(3), "little"))


def measure() -> list[list[object]]:
    peer = import_module(_PEER).ctidh(512)
    if hasattr(peer._lib, "fiat_p512_mul"):
        raise SystemExit(f"this {_PEER} is portable C; build it from source with HIGHCTIDH_PORTABLE=0")
    sessions: dict[str, Session] = {name: NativeSession(build_folder(find_protocol(name), "x86_64")) for name in _NAMES}
    times: dict[tuple[str, str], list[float]] = {}
    for seed in range(_KEYS):
        for label, work in _works(peer, sessions, seed).items():
            times.setdefault(label, []).append(_milliseconds(work))
    rows: list[list[object]] = [
        ["ms", f"{_PEER} {version(_PEER)}", *(text for name in _NAMES for text in (f"`{name}`", "ratio"))]
    ]
    for function in ("public", "shared", "validate"):
        theirs, *ours = (median(times[name, function]) for name in (_PEER, *_NAMES))
        rows.append(
            [f"`{function}`", f"{theirs:.2f}", *(f"{figure:.2f}" for one in ours for figure in (one, one / theirs))]
        )
    return rows


if __name__ == "__main__":
    figures = f"{table(measure())}\n\nOn {processor()}."
    print(figures)
    rewrite(DOCS / "protocols.md", {"ctidh": figures})
