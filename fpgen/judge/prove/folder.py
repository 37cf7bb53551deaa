"""Prove every kernel of a folder, in every variant of its file and under every aliasing."""

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import gmpy2

from fpgen.base import cache, status
from fpgen.base.errors import CheckError, NotProvedError
from fpgen.contract.helper_programs import helper_programs
from fpgen.contract.machines.x86_64 import FALLBACK
from fpgen.contract.manifest import FILE_NAME, Manifest
from fpgen.contract.reference import Aliasing, aliasings, describe_aliasing
from fpgen.judge.check.harness import Harness
from fpgen.judge.check.interface import require_true_header
from fpgen.judge.check.kernels import check_kernel, harnesses, run_once, variant_name, variants
from fpgen.judge.check.passes import identity
from fpgen.judge.check.sections import fields_apart, require_same_apart
from fpgen.judge.emulate import Image
from fpgen.judge.emulate.lines import SourceLines
from fpgen.judge.prove.builds import require_same_code
from fpgen.judge.prove.contract import prove_result, reads_before_writing
from fpgen.judge.prove.group.claims import CLAIMED, prove_group_law
from fpgen.judge.prove.hints import Hints, Recorder
from fpgen.judge.prove.lanes import prove_lane_kernel
from fpgen.judge.prove.programs.contracts import Contracts
from fpgen.judge.prove.programs.driver import prove_program
from fpgen.judge.prove.programs.primitives import prove_primitive
from fpgen.judge.prove.symbolic.run import Outcome, Runner
from fpgen.judge.prove.symbolic.terms import Terms, Unproved

_SEARCH_CALLS = 1024


def prove_directory(directory: Path, manifest_name: str = FILE_NAME) -> list[str]:
    """Record in the manifest what is proved, and return the kernels' names. Raise CheckError unless all are."""
    path = directory / manifest_name
    manifest = Manifest.load(path)
    if manifest.is_portable:
        raise CheckError(f"{directory}: portable C cannot be proved; `fpgen verify` tests it")
    if manifest.companion:
        return _prove_both_fields(path, manifest)
    before, hashes = manifest.to_json(), manifest.hashes_for_proof(directory)
    failures, culprits = dict[str, str](), set[str]()
    try:
        prover = Prover(directory, manifest)
        failures = {kernel: reason for kernel in manifest.records if (reason := prover.failure(kernel))}
        if len(failures) < len(manifest.records):
            require_true_header(directory, manifest)
            require_same_code(prover.variants[0].source, [variant.image for variant in prover.variants])
        culprits = prover.culprits
        if manifest.hashes_for_proof(directory) != hashes:
            raise CheckError(f"{directory}: the files changed while they were being proved")
    except CheckError as error:  # a fault of the whole file
        failures = dict.fromkeys(manifest.records, str(error)) | failures
    for kernel, record in manifest.records.items():
        record.proved = kernel not in failures
    manifest.proved_files = manifest.hashes_for_proof(directory) if len(failures) < len(manifest.records) else {}
    if manifest.to_json() != before:
        manifest.save(path)
    if failures:
        refusal = NotProvedError("\n".join(dict.fromkeys(failures.values())))
        refusal.routines = frozenset(culprits)
        raise refusal
    return list(manifest.kernel_records)


class _CalleeError(Exception):
    pass


def _refuse(callee: str) -> None:
    raise Unproved(f"it calls {callee}, which is not proved")


def _require_own_text(helper: str, manifest: Manifest) -> None:
    prime, square_of_i = manifest.prime, manifest.square_of_i
    if not gmpy2.is_prime(prime) or (square_of_i and gmpy2.legendre(square_of_i, prime) != -1):
        raise Unproved("the manifest describes no field")
    due = helper_programs(manifest.helpers or (), manifest.powers, prime, square_of_i)
    if manifest.record(helper).formula != due.get(helper):
        raise Unproved("its text in the manifest is not the one that this version of fpgen gives that helper")


def _prove_both_fields(path: Path, manifest: Manifest) -> list[str]:
    directory, names = path.parent, list[str]()
    hashes, result = manifest.hashes_for_proof(directory), replace(manifest.without_proofs(), proved_files={})
    try:
        require_same_apart(directory, manifest)
        with fields_apart(directory, manifest) as folders:
            names = [name for folder in folders for name in prove_directory(folder)]
            base, scalars = (replace(Manifest.load(folder / FILE_NAME), proved_files={}) for folder in folders)
        if manifest.hashes_for_proof(directory) != hashes:
            raise CheckError(f"{directory}: the files changed while they were being proved")
        result = replace(base, companion=scalars)
        result.proved_files = result.hashes_for_proof(directory)
    finally:
        if result.to_json() != manifest.to_json():
            result.save(path)
    return names


class Variant:
    """The file, assembled under one set of macros."""

    def __init__(self, source: Path, image: Image, manifest: Manifest) -> None:
        self.source, self.image, self.manifest = source, image, manifest
        self.runner = Runner(image, manifest)

    @cached_property
    def lines(self) -> SourceLines:
        return SourceLines(self.source, self.image)

    @cached_property
    def hints(self) -> Hints:
        return Hints(self.lines, self.image, self.manifest)

    @cached_property
    def harnesses(self) -> dict[str, Harness]:
        return {kernel: harness for harness in harnesses(self.image, self.manifest) for kernel in harness.records}

    def prove(self, kernel: str, proved: list[Outcome], terms: Terms, require: Callable[[str], None] = _refuse) -> None:
        """`proved` holds the runs whose results are known to be right, and gains those of this variant.

        `require` raises CheckError unless a routine that a program calls is proved.
        """
        manifest = self.manifest
        if kernel in manifest.lane_records and self.image.is_fallback:
            return
        if kernel in manifest.lane_records:
            prove_lane_kernel(kernel, manifest, self.runner.code, self.hints.after)
        elif (primitive := manifest.record(kernel).primitive) and not primitive.of_inversion:
            prove_primitive(kernel, primitive, manifest, self.runner)
        elif manifest.is_program(kernel):
            accesses = prove_program(kernel, manifest, self.runner, Contracts(manifest, self.runner, require).at)
            for aliasing in aliasings(manifest.signature(kernel)):
                if not reads_before_writing(accesses, aliasing):
                    raise Unproved(f"it reads a word that it may have overwritten (when {describe_aliasing(aliasing)})")
        else:
            self._prove_scalar(kernel, proved, terms)
        # All inputs take the same instructions in the same cycles. So one run shows that each encoding is valid,
        # which a disassembler is lax about, and that the MSP430X's multiplier is given its time.
        # A private routine is run by the programs that call it.
        if kernel not in manifest.routines:
            run_once(self.harnesses[kernel], self.image, kernel)

    def _prove_scalar(self, kernel: str, proved: list[Outcome], terms: Terms) -> None:
        signature = self.manifest.signature(kernel)
        separate, *others = aliasings(signature)
        outcome = self._prove_run(kernel, separate, proved, terms)
        for aliasing in others:
            try:
                if reads_before_writing(outcome.accesses, aliasing):
                    continue
                # A formula's aliasings are only its pairs. The order of accesses carries over from those to all.
                if not signature.is_built_in:
                    raise Unproved("it reads a word that it may have overwritten")
                self._prove_run(kernel, aliasing, [], terms)
            except Unproved as error:
                error.args = (f"{error} (when {describe_aliasing(aliasing)})",)
                raise

    def _line_of(self, kernel: str, error: CheckError) -> int | None:
        address = getattr(error, "address", None) or self.image.symbols.get(self.manifest.record(kernel).symbol)
        return getattr(error, "line", None) or (self.lines.line_at(address) if address else None)

    def culprit(self, kernel: str, error: CheckError) -> str:
        """The routine in which the proof stopped: the kernel, or one that it calls."""
        address = self.lines.addresses.get(self._line_of(kernel, error) or 0, 0)
        symbol, is_within, _ = self.image.place(address).partition("+")
        routine = symbol.removeprefix(self.manifest.name).removeprefix(FALLBACK)[1:] if is_within else kernel
        return f"{FALLBACK}_{routine}" if self.image.is_fallback else routine

    def explain(self, kernel: str, error: CheckError) -> str:
        symbol, line = self.manifest.record(kernel).symbol, self._line_of(kernel, error)
        place = variant_name(Path(f"{self.source}:{line}") if line else self.source, self.image)
        message = f"{place}: {symbol} is not proved: {error}"
        try:
            if isinstance(error, Unproved) and symbol in self.image.symbols and kernel not in self.manifest.routines:
                check_kernel(self.harnesses[kernel], kernel, _SEARCH_CALLS)
        except CheckError as found:
            return f"{message}\nIn emulation, {found}"
        return message

    def _prove_run(self, kernel: str, aliasing: Aliasing, proved: list[Outcome], terms: Terms) -> Outcome:
        if proved:
            outcome = self.runner.run(kernel, aliasing, terms)
            if any(outcome.outputs == earlier.outputs for earlier in proved):
                return outcome
        recorder = Recorder(self.hints)
        outcome = self.runner.run(kernel, aliasing, terms, recorder)
        prove_result(kernel, self.manifest, outcome, recorder)
        proved.append(outcome)
        return outcome


class Prover:
    def __init__(self, directory: Path, manifest: Manifest) -> None:
        self.variants = [Variant(source, image, manifest) for source, image in variants(directory, manifest)]
        self.culprits: set[str] = set()
        self._verdicts: dict[str, str | None] = {}

    def failure(self, kernel: str) -> str | None:
        """Why a kernel is not proved, or None if it is."""
        if kernel not in self._verdicts:
            self._verdicts[kernel] = f"{kernel} calls itself"
            self._verdicts[kernel] = self._first_failure(kernel)
        return self._verdicts[kernel]

    def _text_failure(self, kernel: str) -> str | None:
        """Whether the text, which the code is then held to, is the helper or curve operation that its name says."""
        manifest, source = self.variants[0].manifest, self.variants[0].source
        try:
            if kernel in manifest.helper_programs:
                _require_own_text(kernel, manifest)
            if manifest.curve and kernel in CLAIMED and (definition := manifest.record(kernel).formula):
                prove_group_law(kernel, definition, manifest.curve)
        except Unproved as error:
            return f"{source}: {manifest.record(kernel).symbol} is not proved: {error}"
        return None

    def _require(self, callee: str) -> None:
        if reason := self.failure(callee):
            raise _CalleeError(reason)

    def _first_failure(self, kernel: str) -> str | None:
        terms, proved, manifest = Terms(), list[Outcome](), self.variants[0].manifest
        key = "proved", [identity(variant.image, manifest, kernel) for variant in self.variants]
        if cache.recall(key):
            return None
        status.announce(manifest.name, manifest.target, "proving", kernel, [*manifest.records, *manifest.routines])
        was_collecting = gc.isenabled()
        gc.disable()  # a proof makes millions of objects and no cycles; scanning them would double its time
        try:
            if reason := self._text_failure(kernel):
                return reason
            for variant in self.variants:
                try:
                    variant.prove(kernel, proved, terms, self._require)
                except _CalleeError as error:
                    return str(error)
                except CheckError as error:
                    self.culprits.add(variant.culprit(kernel, error))
                    return variant.explain(kernel, error)
        finally:
            if was_collecting:
                gc.enable()
        cache.remember(key, True)
        return None
