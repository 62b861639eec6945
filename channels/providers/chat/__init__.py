"""Chat providers, and the text handling that they share."""
