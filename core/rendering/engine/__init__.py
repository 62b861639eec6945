"""What runs inside the helper process, where a hostile template can harm nothing.

The helper starts as `python -m engine`, so that it loads neither Django nor the rest of Notify.
That is why imports in this package are relative and never leave it.
"""
