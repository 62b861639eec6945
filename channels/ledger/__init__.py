"""The channel event ledger: a trace of every frame that a platform sent."""
