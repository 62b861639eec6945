"""Steps that many tests use."""

NOTE = {"send": {"template": "note", "channels": ["in_app"]}}
MAIL = {"send": {"template": "note", "channels": ["email"]}}
LISTED = {"send": {"template": "listed", "channels": ["in_app"]}}
MINUTE = {"delay": {"seconds": 60}}
GATHER = {"digest": {"seconds": 60}}
