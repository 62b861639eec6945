"""The sidebar, in the order of an operator's work. Each sees only the pages that they may open."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.apps import apps
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from core.admin.access import is_installation_operator

Registry = Mapping[Any, Any]  # Each model's admin.
Item = dict[str, Any]  # As Unfold's templates read it.


class Section(NamedTuple):
    """One line of the sidebar. Several models show as tabs above their lists."""

    icon: str
    models: str  # Their labels, with spaces between.
    title: Any = None  # By default, the first model's name.


class Group(NamedTuple):
    title: Any
    sections: list[Section]
    is_folded: bool = False


INSTALLATION = Group(
    _("Installation"),
    [
        Section("manage_accounts", "auth.user core.membership"),
        Section(
            "schedule",
            "django_celery_beat.periodictask django_celery_beat.intervalschedule "
            "django_celery_beat.crontabschedule",
            _("Beat schedule"),
        ),
        Section("search", "search.searchindex"),
    ],
    is_folded=True,
)
GROUPS = [
    Group(
        _("Messages"),
        [
            Section("notifications", "core.notification inbox.inboxmessage"),
            Section("campaign", "broadcasts.broadcast"),
            Section(
                "description",
                "templates.template templates.templateversion templates.layout templates.partial",
            ),
            Section("image", "assets.asset"),
            Section("science", "channels.capturedmessage"),
        ],
    ),
    Group(
        _("Delivery"),
        [
            Section("outbox", "outbox.entry outbox.pause outbox.retrypolicy", _("Outbox")),
            Section("report", "outbox.deadletter"),
            Section("cable", "channels.account"),
            Section("forum", "ledger.channelevent ledger.framecounter"),
        ],
    ),
    Group(
        _("Audience"),
        [
            Section("group", "core.recipient preferences.consent imports.import"),
            Section("filter_alt", "segments.segment"),
            Section("domain", "core.tenant"),
            Section("tag", "preferences.topic preferences.topicmember"),
            Section("category", "preferences.notificationtype"),
            Section("block", "channels.suppression"),
        ],
    ),
    Group(
        _("Automation"),
        [
            Section("account_tree", "workflows.workflow workflows.run"),
            Section("bolt", "events.event events.rule events.source events.topicgrant"),
            Section("webhook", "events.subscription"),
        ],
        is_folded=True,
    ),
    Group(
        _("Settings"),
        [
            Section("apps", "core.app"),
            Section("key", "core.apikey"),
            Section("history", "core.auditrecord"),
        ],
        is_folded=True,
    ),
    INSTALLATION,
]


def sidebar(request: HttpRequest, registry: Registry) -> list[Item]:
    index = _link(request, _("Dashboard"), reverse("admin:index"), "monitoring")
    index["active"] = request.path == index["link"]
    why = _link(request, _("Why didn't she get it?"), reverse("admin:explain"), "manage_search")
    groups: list[Item] = [{"items": [index, why]}]
    others = [Section("table", label) for label in unplaced(registry)]
    for group in [*GROUPS, Group(_("More"), others)]:
        items = []
        for section in group.sections:
            if pages := list(_pages(request, registry, section)):
                is_open = any(page["active"] for page in pages)
                items.append(pages[0] | {"active": is_open, "icon": section.icon})
                items[-1]["title"] = section.title or pages[0]["title"]
        if group is INSTALLATION and is_installation_operator(request):
            items.append(_link(request, "Flower", reverse("flower"), "local_florist"))
        groups.append({"title": group.title, "items": items, "collapsible": group.is_folded})
    return groups


def tabs(request: HttpRequest, registry: Registry) -> list[Item]:
    sections = (section for group in GROUPS for section in group.sections)
    return [
        {"models": section.models.split(), "items": pages}
        for section in sections
        if len(pages := list(_pages(request, registry, section))) > 1
    ]


def account_links(request: HttpRequest) -> list[Item]:
    links = [_link(request, _("Two-step login"), reverse("signin:authenticator"))]
    if settings.NOTIFY.allows_passwords and request.user.has_usable_password():  # type: ignore[union-attr]
        links.append(_link(request, _("Change password"), reverse("admin:password_change")))
    return links


def unplaced(registry: Registry) -> list[str]:
    """Models that have admin pages and no section above, such as a provider package's."""
    placed = {label for g in GROUPS for section in g.sections for label in section.models.split()}
    return sorted({model._meta.label_lower for model in registry} - placed)


def _pages(request: HttpRequest, registry: Registry, section: Section) -> Iterator[Item]:
    for label in section.models.split():
        page = registry.get(apps.get_model(label))
        if page and page.has_view_permission(request):
            url = reverse(f"admin:{label.replace('.', '_')}_changelist")
            yield _link(request, capfirst(page.opts.verbose_name_plural), url)


def _link(request: HttpRequest, title: Any, url: str, icon: str = "") -> Item:
    is_open = request.path.startswith(url)
    return {"title": title, "link": url, "icon": icon, "active": is_open, "has_permission": True}
