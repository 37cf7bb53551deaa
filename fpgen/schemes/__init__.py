"""Protocols and curves, described as specs and programs."""
