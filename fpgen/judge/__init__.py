"""Tests and proves assembled bytes against a manifest. It imports nothing that generates."""
