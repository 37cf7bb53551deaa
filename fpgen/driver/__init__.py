"""Runs the steps of a job, and writes the folders."""
