"""Prove statements about terms. `search` proposes steps, `kernel` checks them, and `proof.Proof` joins the two.

docs/proof.md follows one small proof through both.
"""
