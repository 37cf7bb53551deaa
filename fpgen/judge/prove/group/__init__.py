"""Prove that a curve's programs give k*P, by running them on multiples of P in the place of numbers."""
