"""The trusted algebra. Only this package makes a theorem, adds a fact or tightens a bound."""
