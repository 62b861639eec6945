"""Works the builder as its script does: posts every input on the page, with a command."""

from collections import defaultdict
from html import unescape
from html.parser import HTMLParser

WORKFLOWS = "/admin/workflows/workflow/"


class Inputs(HTMLParser):
    """What a browser would submit."""

    def __init__(self, html):
        super().__init__()
        self.values, self.inside = defaultdict(list), None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag in ("select", "textarea"):
            self.inside = tag, attrs.get("name")
        elif tag == "option" and ("selected" in attrs or not self.values[self.inside[1]]):
            self.values[self.inside[1]] = [attrs.get("value") or ""]
        elif tag == "input" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.values[attrs.get("name")].append(attrs.get("value", "on" * ("checked" in attrs)))

    def handle_data(self, data):
        if self.inside and self.inside[0] == "textarea":
            self.values[self.inside[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self.inside = None if tag in ("select", "textarea") else self.inside


class BuilderPage:
    def __init__(self, client, workflow=None):
        self.client = client
        self.path = f"{WORKFLOWS}{workflow.pk}/change/" if workflow else f"{WORKFLOWS}add/"
        page = client.get(self.path)
        self.url = page.context["builder_url"]
        around, _, self.html = page.text.partition('class="flow-canvas"')
        self.own = Inputs(around[around.index('id="workflow_form"') :]).values

    @property
    def text(self):
        return unescape(self.html)

    def values(self, changes):
        """`step__way="at"` sets the input `step-way`."""
        changed = {name.replace("__", "-"): value for name, value in changes.items()}
        values = self.own | Inputs(self.html).values | changed
        return {name: value for name, value in values.items() if name}

    def do(self, command, **changes):
        answer = self.client.post(self.url, self.values(changes) | {"command": command})
        assert answer.status_code == 200, answer.text
        self.html, self.notice = answer.json()["html"], answer.json()["notice"]
        return self.text

    def fill(self, command, **fields):
        self.do(command)
        return self.do("done", **{f"step__{name}": value for name, value in fields.items()})

    def save(self, **changes):
        return self.client.post(self.path, self.values(changes))
