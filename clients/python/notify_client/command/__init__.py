"""`notifyctl`: pulls, compares and pushes an app's configuration over the API."""
