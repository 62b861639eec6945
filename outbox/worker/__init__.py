"""The delivery worker: claim a batch, prepare it, send it, write the results back."""
