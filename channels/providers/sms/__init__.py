"""SMS providers, and what they share: segments and opt-out keywords."""
