"""Removes finished rows once they are older than their app keeps them."""
