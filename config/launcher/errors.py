import click


class LaunchError(click.ClickException):
    """A failure that the operator can mend: shown as one line, with no traceback."""
