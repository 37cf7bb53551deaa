"""Plumbing: errors, progress, workers, and writing files safely."""
