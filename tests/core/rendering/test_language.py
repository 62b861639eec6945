import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.rendering import RenderFailure, check_expression, check_sources, evaluate, holds
from core.rendering.engine.syntax import scan

DATA = {"null": None, "no": False, "five": "5", "order": {"id": 17}, "sizes": [3, 1]}


@pytest.mark.parametrize(
    ("value", "shown"),
    [("{{ secret }}", "{{ secret }}"), (0, "0"), (False, "false"), ("", ""), (1.5, "1.5")],
)
def test_a_value_is_printed_as_given_and_is_not_missing(render_body, value, shown):
    source = "[{{ value }}|{{ value | default('missing') }}]"
    assert render_body(source, value=value, secret="hunter2") == f"[{shown}|{shown}]"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("[{{ null }}{{ null | upper }}{{ 'a' ~ null ~ no }}]", "[afalse]"),
        ("{{ ['a', null, no, 2, order] | join('/') }}", 'a//false/2/{"id":17}'),
        ("{{ [order, order] | map(attribute='id') | join }}", "1717"),
        ("{{ null | default('there') }} {{ absent | default('there') }}", "there there"),
        ("{{ order }} {{ sizes | sort }}", '{"id":17} [1,3]'),
        ("{% if absent or order.items %}yes{% else %}no{% endif %}", "no"),
        ("{% for k, v in order.items() %}{{ k }}={{ v }}{% endfor %}", "id=17"),
        ("{% for k in order %}{{ k }}{% endfor %} {{ order.get('size', 2) }}", "id 2"),
        ("{{ five > 10 }} {{ 1 < five <= 5 }} {{ 'a' < 'b' }}", "false true true"),
        ("{% for n in sizes if n > 1 and not n >= 9 %}{{ n }}{% endfor %}", "3"),
        ("{{ {'a': {'b': (sizes | length) > 1}} }}", '{"a":{"b":true}}'),
        ("{% raw %}{{ a > b | nope }}{% endraw %}{# {{ #}", "{{ a > b | nope }}"),
        ("{{ '}} a > b' }}", "}} a > b"),
        ("a{{ '\\u0000' }}b", "ab"),
    ],
)
def test_templates_say_what_their_authors_mean(render_body, source, shown):
    assert check_sources({"body": source}) == []
    assert render_body(source, **DATA) == shown


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("{{ name }}", "name"),
        ("{{ order.total }}", "order.total"),
        ("{{ order.items }}", "order.items"),
        ("{{ sizes.count }}", "sizes.count"),
        ("{{ name | upper }}", "name"),
        ("{{ 'a' ~ name }}", "name"),
        ("{{ due | date }}", "due"),
        ("{{ rows | length }}", "rows"),
        ("{{ rows | join(', ') }}", "rows"),
        ("{{ order.rows | tojson }}", "order.rows"),
        ("{{ order['due'] | date }}", "order['due']"),
        ("{{ total | number }}", "total"),
        ("{% for row in rows %}{% endfor %}", "rows"),
    ],
)
def test_a_missing_variable_is_named_with_its_field_and_line(render_body, tag, name):
    assert render_body(f"Hello\n{tag}", **DATA) == f"body, line 2: `{name}` is undefined"


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("a\nb {{ name", 2, "syntax error"),
        ("{% if a %}\n\n{% endfor %}", 3, "syntax error"),
        ("{% if false %}\n{{ a\n| uper }}{% endif %}", 3, "there is no filter `uper`"),
        ("{% filter shout %}{% endfilter %}", 1, "there is no filter `shout`"),
        ("{{ a is not evn }}", 1, "there is no test `evn`"),
        ("\n{% include 'header' %}", 2, "`include` is not supported"),
    ],
)
def test_a_check_names_the_place_of_each_fault(source, line, words):
    [failure] = check_sources({"title": "{{ fine }}", "card": {"fields": [{"value": source}]}})
    assert (failure.field, failure.line) == ("card.fields.0.value", line)
    assert words in failure.reason


@pytest.mark.parametrize(
    ("tag", "english", "german"),
    [
        ("due | date", "Jan 31, 2030", "31.01.2030"),
        ("due | date('long')", "January 31, 2030", "31. Januar 2030"),
        ("due | date('EEEE')", "Thursday", "Donnerstag"),
        ("due | time", "2:30 PM", "14:30"),
        ("due | datetime", "Jan 31, 2030, 2:30 PM", "31.01.2030, 14:30"),
        ("1234.5 | number", "1,234.5", "1.234,5"),
        ("1234.125 | number(2)", "1,234.13", "1.234,13"),
        ("0.25 | percent", "25%", "25 %"),
        ("9.5 | currency('EUR')", "€9.50", "9,50 €"),
        ("1200 | plural('# item', '# items')", "1,200 items", "1.200 items"),
        ("1.0 | plural('# item', '# items')", "1 item", "1 item"),
        ("0 | plural(zero='none', other='# items')", "none", "none"),
        ("none | date", "", ""),
    ],
)
def test_filters_follow_the_locale(render_body, tag, english, german):
    for locale, shown in {"en": english, "de-DE": german, "tlh-XX": english}.items():
        text = render_body(f"{{{{ {tag} }}}}", {"_locale": locale}, due="2030-01-31T14:30:00Z")
        assert text.split() == shown.split()


@pytest.mark.parametrize(
    ("due", "shown"),
    [
        ("2030-01-31T03:00:00Z", "30 22:00"),
        ("2030-07-31T03:00:00+00:00", "30 23:00"),
        (1896058800, "30 22:00"),
        ("2030-01-31", "31 00:00"),
        ("2030-01-31T03:00:00", "31 03:00"),
    ],
)
def test_only_a_moment_is_moved_into_the_zone(render_body, due, shown):
    values = {"_timezone": "America/New_York"}
    assert render_body("{{ due | datetime('d HH:mm') }}", values, due=due) == shown


@pytest.mark.parametrize(
    ("tag", "words"),
    [
        ("'soon' | date", "`date` needs a time"),
        ("'many' | number", "`number` needs a number"),
        ("'1e999999' | number", "`number` needs a number"),
        ("1 | currency", "`currency` cannot use these arguments"),
        ("1 | plural(one='a')", "needs the form `other`"),
        ("'many' > 10", "`'many' > 10` needs two numbers or two texts"),
    ],
)
def test_a_wrong_argument_is_explained(render_body, tag, words):
    assert words in render_body(f"{{{{ {tag} }}}}")


def test_an_expression_gives_a_value_for_each_context():
    contexts = [{"data": {"ids": ["a", 2]}}, {"data": {"ids": None}}, {"data": {}}]
    missing = RenderFailure("`data.ids` is undefined")
    assert evaluate("data.ids", contexts) == [["a", 2], None, missing]


def test_a_condition_takes_a_missing_path_as_false_and_text_as_a_number():
    contexts = [{"data": {"score": "5"}}, {"data": {"score": 50}}, {"data": {}}]
    assert holds("data.score and data.score > 10", contexts) == [False, True, False]


@pytest.mark.parametrize("expression", ["", "a +", "{{ a }}", "a }}{{ b", "a | nope", "a" * 2001])
def test_a_broken_expression_is_refused(expression):
    with pytest.raises(ValueError, match=r"syntax error|no filter|at most"):
        check_expression(expression)


@given(st.lists(st.sampled_from([*"{}%#-'\"\\ \na.|", "{{", "}}", "{% raw %}", "{% endraw %}"])))
def test_the_lexer_loses_nothing_of_any_source(parts):
    source = "".join(parts)
    assert "".join(getattr(piece, "source", piece) for piece in scan(source)) == source
