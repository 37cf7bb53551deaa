"""Inversion by divsteps: `steps` and `routines` prove its parts, and `progress` follows a driver that calls them."""
