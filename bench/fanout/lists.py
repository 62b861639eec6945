"""An app with a list of made-up people."""

import json
import random
from collections.abc import Iterator

from tests.stack import Stack

PREFERENCES = [
    {"types": {"*": {"channels": ["sms"]}}},
    {"types": {"*": {"frequency_limit": 10}}},
    {"types": {"invoice": {"enabled": False}}},
]


class MailingList:
    def __init__(self, stack: Stack, code: str, size: int) -> None:
        self.stack, self.size = stack, size
        self.api = stack.new_app(code)
        ((self.app_id,),) = stack.sql("SELECT id FROM core_app WHERE code = %s", [code])

    def people(self) -> Iterator[tuple[str, str, str, str]]:
        """Id, name, email and a number without its country code; all but the id in no order."""
        for number, other in enumerate(
            random.Random(self.size).sample(range(self.size), self.size)
        ):
            name = f"user{other}"
            yield str(100_000 + number), name, f"{name}@example.com", f"4152{other:06}"

    def store(self) -> None:
        """By SQL, where the import is not what is measured."""
        self.stack.sql(
            "INSERT INTO core_recipient (app_id, external_id, name)"
            " SELECT %s, 100000 + n, 'user' || n FROM generate_series(0, %s - 1) AS n",
            [self.app_id, self.size],
        )

    def give_a_tenth_preferences(self) -> None:
        self.stack.sql(
            "UPDATE core_recipient SET preferences = %s::jsonb -> (id %% 3)::int"
            " WHERE app_id = %s AND id %% 10 = 0",
            [json.dumps(PREFERENCES), self.app_id],
        )


def vacuum_and_checkpoint(stack: Stack) -> None:
    """So that no measurement pays for the writes of the one before it."""
    stack.sql("VACUUM ANALYZE")
    stack.sql("CHECKPOINT")
