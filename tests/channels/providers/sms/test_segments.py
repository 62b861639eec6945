import pytest

from channels.providers.sms.segments import count_segments


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        pytest.param("a" * 160, 1, id="full GSM"),
        pytest.param("a" * 161, 2, id="one more"),
        pytest.param("a" * 306, 2, id="two full joined"),
        pytest.param("a" * 307, 3, id="one more than two"),
        pytest.param("€" * 80, 1, id="extension characters count twice"),
        pytest.param("€" * 81, 2, id="one more extension character"),
        pytest.param("a" * 152 + "€" + "a" * 152, 3, id="an escape straddles no two segments"),
        pytest.param("中" * 70, 1, id="full UCS-2"),
        pytest.param("a" * 70 + "’", 2, id="one curly quote changes the alphabet"),
        pytest.param("😀" * 35, 1, id="emoji count twice"),
        pytest.param("😀" * 67, 3, id="a surrogate pair straddles no two segments"),
    ],
)
def test_segments_are_counted_as_carriers_do(text, segments):
    assert count_segments(text) == segments
