"""Prove the assembled kernels right, constant time and safe for all inputs. docs/proof.md describes the method."""

from fpgen.judge.prove.folder import prove_directory

__all__ = ["prove_directory"]
