"""The fake's topics: who is in each, and who has left."""

from notify_client import errors, types
from notify_client.memory_rows import Row, check_fields, find, invalid, merge, page, time_in

FIELDS = types.TopicFields.__annotations__.keys()
NEW_TOPIC: Row = {
    "name": "",
    "public": False,
    "kind": "list",
    "signup": False,
    "signup_url": None,
    "welcome_workflow": None,
}


class Topics:
    def __init__(self, recipients: dict[str, Row]) -> None:
        self.rows: dict[str, Row] = {}
        self.members: dict[str, dict[str, None]] = {}  # By topic, in order.
        # People's own yes or no in the whole app, by person and topic. It outlives the topic.
        self.choices: dict[str, dict[str, bool]] = {}
        self._recipients = recipients

    def route(self, method: str, path: list[str], body: Row, query: dict[str, str]) -> Row | None:
        match method, *path:
            case ("POST",):
                check_fields(body, {"code", *FIELDS})
                if body["code"] in self.rows:
                    raise errors.Conflict(f"The topic {body['code']!r} already exists.")
                return self._save(body["code"], body)
            case ("GET",):
                who = query.pop("recipient", None)
                codes = self.rows if who is None else self.joined_by(who)
                return page((self.rows[code] for code in codes), query)
            case "GET", code:
                return find(self.rows, code)
            case "PATCH", code:
                check_fields(body, FIELDS)
                return self._save(find(self.rows, code)["code"], body)
            case "DELETE", code:
                del self.members[find(self.rows, code)["code"]], self.rows[code]
                return None
            case "POST", code, "subscribers":
                return self._add(code, self._ids_in(code, body), body)
            case "DELETE", code, "subscribers":
                members = find(self.members, code)
                for id in self._ids_in(code, body):
                    members.pop(id, None)
                return None
            case "GET", code, "subscribers":
                people = map(self._recipients.__getitem__, find(self.members, code))
                return page(({"id": p["id"], "name": p["name"] or ""} for p in people), query)
        raise NotImplementedError(f"The fake does not serve {method} /topics/{'/'.join(path)}.")

    def joined_by(self, recipient: str) -> list[str]:
        return [code for code, members in self.members.items() if recipient in members]

    def lists_of(self, recipient: str) -> list[str]:
        return sorted(c for c in self.joined_by(recipient) if self.rows[c]["kind"] == "list")

    def set_lists(self, recipient: str, codes: list[str]) -> None:
        """A recipient's `topics` field, which gives way to the person's own choices."""
        chosen = self.choices.get(recipient, {})
        for code in set(self.lists_of(recipient)) - {*codes, *chosen}:
            del self.members[code][recipient]
        for code in codes:
            self._add(code, [recipient], {})

    def choose(self, recipient: str, code: str, is_wanted: bool) -> None:
        self.choices.setdefault(recipient, {})[code] = is_wanted
        if is_wanted:
            self.members[code][recipient] = None
        else:
            self.members[code].pop(recipient, None)

    def watchers(self, targets: list[object], skipped: list[Row]) -> list[str]:
        reached = []
        for index, target in enumerate(targets):
            if isinstance(target, dict) and (code := target.get("topic")):
                if code in self.rows and self.rows[code]["kind"] == "list":
                    raise invalid(f"to.{index}.topic", "Only a broadcast reaches a list.")
                excluded = set(map(str, target.get("exclude", ())))
                found = [id for id in self.members.get(code, ()) if id not in excluded]
                if not found:
                    skipped.append({"recipient": code, "reason": "no_watchers"})
                reached += found
        return reached

    def _save(self, code: str, fields: Row) -> Row:
        new = {"code": code, **NEW_TOPIC, "created_at": time_in()}
        topic = merge(dict(self.rows.get(code, new)), fields, new, ())
        for name in ("public", "signup", "welcome_workflow"):
            if topic[name] and topic["kind"] == "watchers":
                raise invalid(name, 'A watchers topic cannot have this. Give "kind": "list".')
        self.members.setdefault(code, {})
        self.rows[code] = topic
        return topic

    def _ids_in(self, code: str, body: Row) -> list[str]:
        if not isinstance(body.get("recipients"), list):
            raise invalid("recipients", "Must be a list.")
        if code in self.rows and body.get("kind") not in (None, kind := self.rows[code]["kind"]):
            raise errors.Conflict(f"The topic {code!r} is of the kind {kind}.")
        return [str(id) for id in body["recipients"]]

    def _add(self, code: str, ids: list[str], body: Row) -> Row:
        if code not in self.rows:
            self._save(code, {"kind": body.get("kind")})
        known = [id for id in dict.fromkeys(ids) if id in self._recipients]
        left = sorted(id for id in known if self.choices.get(id, {}).get(code) is False)
        if body.get("resubscribe"):
            while left:
                self.choices[left.pop()][code] = True
        new = [id for id in known if id not in left and id not in self.members[code]]
        self.members[code] |= dict.fromkeys(new)
        unknown = sorted(set(ids) - set(known))
        return {"added": len(new), "removed": 0, "unknown": unknown, "left": left}
