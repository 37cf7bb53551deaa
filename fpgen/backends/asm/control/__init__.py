"""The control IR as assembly. One writer serves every target, through the few instructions that each gives it."""
