"""The fake's workflow runs. It knows no steps, so a run waits until it is cancelled."""

import itertools

from notify_client import errors
from notify_client.memory_rows import Row, check_fields, find, page, tenant_in, time_in


class Runs:
    def __init__(self) -> None:
        self.rows: dict[str, Row] = {}
        self._ids = itertools.count(1)

    def start(self, recipient: str, notification: Row, cancel_key: object) -> None:
        id = str(next(self._ids))
        self.rows[id] = {
            "id": id,
            "recipient": recipient,
            "notification_id": notification["id"],
            **{name: notification[name] for name in ("workflow", "tenant", "created_at")},
            "data": notification["data"] or {},
            "cancel_key": None if cancel_key is None else str(cancel_key),
            "status": "waiting",
            "history": [],
            **dict.fromkeys(("reason", "error", "ended_at")),
        }

    def route(self, method: str, path: list[str], body: Row, query: dict[str, str]) -> Row:
        match method, *path:
            case ("GET",):
                runs = self.rows.values()
                return page(({k: v for k, v in run.items() if k != "data"} for run in runs), query)
            case "GET", id:
                return find(self.rows, id)
            case "POST", "cancel":
                check_fields(body, ("cancel_key", "tenant"))
                return self._cancel(str(body["cancel_key"]), tenant_in(body))
            case "POST", id, "retry":
                status = find(self.rows, id)["status"]
                raise errors.Conflict(f"Only a failed run can be retried; this one is {status}.")
        raise NotImplementedError(f"The fake does not serve {method} on this workflow run.")

    def _cancel(self, key: str, tenant: str | None) -> Row:
        runs = [
            run
            for run in self.rows.values()
            if (run["cancel_key"], run["status"]) == (key, "waiting")
            and tenant in (None, run["tenant"])
        ]
        for run in runs:
            run.update(status="cancelled", reason="cancelled", ended_at=time_in())
        return {"cancelled": len(runs), "cancelled_entries": 0}
