"""Advances the runs that are due. Read `turns`, `claiming` and `advancing`, in that order."""
