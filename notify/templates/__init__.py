"""Templates and email layouts: their versions, their locales, and the one that a send uses."""
