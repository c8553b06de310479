import unicodedata
from collections import Counter

import numpy as np
import pytest

from geotopo_core.features.words.tokens import count_words, languages_in, words_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ramen at Joe’s, 2 bowls!", ["ramen", "at", "joe's", "bowls"]),
        ("lunch https://t.co/Ab3 www.example.org/a?b=1 pic.example.com/xy", ["lunch"]),
        ("thanks @some_one and jo.b@example.org", ["thanks", "and"]),
        ("#StreetArt#mural", ["streetart", "mural"]),
        ("tacos🌮beer ❤️sunset", ["tacos", "beer", "sunset"]),
        ("fish &amp; chips", ["fish", "chips"]),
        ("ＳＵＳＨＩ Straße", ["sushi", "strasse"]),
        ("स्वादिष्ट खाना", ["स्वादिष्ट", "खाना"]),
        ("我们在北京吃烤鸭", ["我们", "在", "北京", "吃", "烤鸭"]),
        ("ร้านอาหารอร่อยมาก", ["ร้าน", "อาหาร", "อร่อย", "มาก"]),
        ("美味しいラーメンhttps://t.co/x東京", ["美味しい", "ラーメン", "東京"]),
        ("@some_oneラーメン", ["ラーメン"]),
        ("", []),
    ],
)
def test_words(text, expected):
    assert words_of(text) == expected


@pytest.mark.parametrize(
    "private",
    [
        *("josé.garcía@example.com", "anna.virtanen@müller.de", "mary-o'brien+news@my-town.co.uk"),
        *(
            "иван.петров@почта.рф",
            "山田.太郎@例え.jp",
            "mailto:Ömer_İnan@example.com",
            "ＡＮＮＡ＠ｅｘ．ｆｉ",
        ),
        *("@björn_lindqvist", "@mary-watson.bsky.social", "@山田太郎", "@yamada_山田", "@ジョン・スミス"),
        *("@anna@mastodon.social", "@김철수", "@محمد_علي", "@राहुल.शर्मा", "@jose\u0301garcia", "@.anna"),
        *("https://example.com/josé-garcía", "example.jp/@山田太郎", "www.müller.de/anna"),
    ],
)
def test_no_part_of_an_address_or_a_handle_is_a_word(private):
    assert set(count_words([f"thanks ({private}), lunch"])[1]) - {"mailto"} == {"thanks", "lunch"}


def test_accents_typed_two_ways_are_one_word():
    counts, vocabulary, _ = count_words([unicodedata.normalize(form, "Café") for form in ("NFC", "NFD")])
    assert vocabulary == ["café"]
    assert counts.toarray().tolist() == [[1], [1]]


def test_counting_by_pieces_equals_counting_each_text():
    rng = np.random.default_rng(0)
    pieces = ["Bar", "bar,", "#bar", "a", "@x", "café/bar", "東京駅", "\n", "", "42", "it's"]
    texts = [" ".join(rng.choice(pieces, rng.integers(9))) for _ in range(200)]
    counts, vocabulary, _ = count_words(texts)
    for text, row in zip(texts, counts.toarray(), strict=True):
        assert {word: n for word, n in zip(vocabulary, row, strict=True) if n} == Counter(words_of(text))


def test_texts_from_one_template_share_an_opening():
    texts = [f"See our latest job: {job} wanted" for job in ("cook", "nurse")]
    first, second, other, short = count_words([*texts, "See the sea from up here", "See our latest"])[2]
    assert first == second != other
    assert short == -1


def languages_of(text):
    counts, vocabulary, _ = count_words([text])
    return languages_in(vocabulary, counts.toarray()[0])


def test_a_language_is_found_by_its_stop_words_but_not_by_one_of_them():
    assert languages_of("Wir sind heute mit dem Rad durch den Park und über die Brücke gefahren") == [
        "en",
        "de",
    ]
    assert languages_of("die cast toy cars " * 50) == ["en"]


def test_texts_are_split_as_python_splits_them_across_batches(monkeypatch):
    monkeypatch.setattr("geotopo_core.features.words.tokens._BATCH", 2)
    texts = ["", " tram\u00a0stop\n", "\t", "stop\x1fhere\u2003now ", "cut \ud83d short", "tram  tram"]
    counts, vocabulary, _ = count_words(texts)
    found = [sorted(np.repeat(vocabulary, row).tolist()) for row in counts.toarray()]
    assert found == [[], ["stop", "tram"], [], ["here", "now", "stop"], ["cut", "short"], ["tram", "tram"]]
    assert count_words([])[0].shape == (0, 0)
