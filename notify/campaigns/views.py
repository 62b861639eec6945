"""The public pages of the archive: a topic's list, its Atom feed, and one broadcast."""

import re
from uuid import UUID

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import linebreaks
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from core.languages.pages import page_strings, render_page
from core.rendering.mail.palette import palette_of
from notify.branding.brands import brand_of
from notify.campaigns.archive import Issue, issues_of, page_of
from notify.preferences.models import Topic, TopicKind

POLICY_HEADER = "Content-Security-Policy"
_NO_SCRIPTS = (
    "default-src 'none'; img-src data: https: http:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
LIST_POLICY = f"{_NO_SCRIPTS}; style-src 'self' 'unsafe-inline'"
# An author's HTML gets an origin of its own, so it is no page of Notify's to the browser.
MAIL_POLICY = (
    f"{_NO_SCRIPTS}; style-src 'unsafe-inline' https:; font-src data: https:; "
    "sandbox allow-popups allow-popups-to-escape-sandbox"
)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@require_safe
@never_cache  # A recall takes effect at once.
def broadcast_page(request: HttpRequest, key: UUID) -> HttpResponse:
    if (html := page_of(key, _number(request, "v"))) is None:
        raise Http404
    return HttpResponse(html, headers={POLICY_HEADER: MAIL_POLICY})


@require_safe
@never_cache
def topic_page(request: HttpRequest, app: str, code: str) -> HttpResponse:
    page = _number(request, "page") or 1
    topic, issues, has_older = _listed(app, code, page)
    brand = brand_of(topic.app)
    context = {
        "topic": topic,
        "issues": issues,
        "brand": brand,
        "palette": palette_of(brand["color"]),
        "url": _url_of(topic),
        "newer": page - 1,
        "older": has_older and page + 1,
    }
    response = render_page("campaigns/topic.html", page_strings(request, topic.app), context)
    response[POLICY_HEADER] = LIST_POLICY
    return response


@require_safe
@never_cache
def topic_feed(request: HttpRequest, app: str, code: str) -> HttpResponse:
    topic, issues, _has_older = _listed(app, code, 1)
    feed = Atom1Feed(
        title=_NOT_XML.sub("", topic.name or topic.code),
        link=_url_of(topic),
        description="",
        author_name=_NOT_XML.sub("", brand_of(topic.app)["name"] or topic.name or topic.code),
        feed_url=f"{_url_of(topic)}/feed.atom",
    )
    for issue in issues:
        feed.add_item(
            title=_NOT_XML.sub("", issue.title),
            link=issue.url,
            description=_NOT_XML.sub("", issue.html or linebreaks(issue.text, autoescape=True)),
            unique_id=issue.key.urn,
            pubdate=issue.published_at,
            updateddate=issue.published_at,
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


def _listed(app: str, code: str, page: int) -> tuple[Topic, list[Issue], bool]:
    """A topic with nothing in its archive has no page, so that its name stays private."""
    topics = Topic.objects.select_related("app").filter(kind=TopicKind.LIST)
    topic = get_object_or_404(topics, app__code=app, code=code)
    issues, has_older = issues_of(topic, page)
    if not (issues or has_older):
        raise Http404
    return topic, issues, has_older


def _url_of(topic: Topic) -> str:
    return f"{settings.NOTIFY.public_url}/archive/{topic.app.code}/{topic.code}"


def _number(request: HttpRequest, name: str) -> int | None:
    if (given := request.GET.get(name)) is None:
        return None
    if not re.fullmatch("[1-9][0-9]{0,4}", given):
        raise Http404
    return int(given)
