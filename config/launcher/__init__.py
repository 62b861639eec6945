"""Starts and stops the processes of one installation. Nothing here loads Django."""
