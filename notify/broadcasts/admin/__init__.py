from notify.broadcasts.admin import pages  # noqa: F401  Importing it registers the pages.
