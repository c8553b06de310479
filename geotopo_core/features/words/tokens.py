"""Tokenise text in any language, and find its stop words and phrases."""

import html
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np
import regex
import stopwordsiso
from scipy import sparse

from ...errors import GeoTopoError
from ...progress import QUIET, Progress
from .modality import count_matrix, numbering

_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Unspaced text follows a link or a handle directly, so it belongs to one only after a mark such as / or _.
_SPACED = rf"[\w--[{_UNSPACED_SCRIPTS}]]"
_PART = rf"(?:{_SPACED}+(?:(?<=_)\w+)?|\w+)"
_LINK_OR_HANDLE = regex.compile(
    rf"(?:https?://|www\.|{_SPACED}[{_SPACED}.\-]{{0,60}}\.[a-z]{{2,6}}/)(?:[!-~{_SPACED}]|(?<=[/=@_.\-])\w+)*"
    rf"|[\w.'%+\-]{{1,64}}@[\w\-]+(?:\.{_PART}(?:-+{_PART})*)+"
    rf"|@[.\-]*{_PART}(?:[.@'·・\-]+{_PART})*",
    regex.V1,
)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c]*(?:'\p{L}+)*")
_UNSPACED = regex.compile(f"[{_UNSPACED_SCRIPTS}]")
_SYLLABLE_WORD = regex.compile(r"[\p{Han}\p{Hangul}]")
_INVISIBLE = str.maketrans({"’": "'", "\ufe0f": None, "\u00ad": None, "\u200d": None})

# The English list was made for web search, and holds words that say much about a street.
_KEPT_ENGLISH = frozenset(
    ["buy", "computer", "fire", "goods", "home", "old", "research", "room", "rooms", "show", "work"]
)
# A language is present if its stop words make up this share of the text ...
_LANGUAGE_SHARE = 0.02
# ... with none counted beyond this share, so that a few borrowed words cannot bring it in.
_ONE_WORD_SHARE = 0.004
# Two words are a phrase if they come together so often, this many times more than by chance, and in this
# share of the uses of the rarer one.
_MIN_PHRASES, _PHRASE_LIFT, _PHRASE_SHARE = 4, 15, 0.3
# How many texts are split at once, and how many tokens make the opening of a template.
_BATCH, _OPENING = 100_000, 3


def fold(text: str) -> str:
    """Normalise case, accents and invisible characters."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_INVISIBLE)


def without_addresses(text: str) -> str:
    """Replace each link, e-mail address and handle by a space."""
    return _LINK_OR_HANDLE.sub(" ", text) if "/" in text or "@" in text or "www." in text else text


def words_of(text: str) -> list[str]:
    """Return the words of a text, without links, handles, numbers and single letters."""
    bare = text.strip("#!?,.:()\"'-*")
    if bare.isascii() and bare.isalpha():
        return [bare.lower()] if len(bare) > 1 else []
    runs = _WORD.findall(without_addresses(fold(html.unescape(text))))
    words = chain.from_iterable(_segment(run) if _UNSPACED.search(run) else [run] for run in runs)
    return [word for word in words if not word.isdigit() and (len(word) > 1 or _SYLLABLE_WORD.match(word))]


def _segment(run: str) -> list[str]:
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))


def count_words(
    texts: Sequence[str], progress: Progress = QUIET
) -> tuple[sparse.csr_matrix, list[str], np.ndarray]:
    """Return texts x words, the vocabulary, and a code for each text's opening words (-1 if it is short).

    The matrix keeps each text's words in order, so a repeated word is stored twice.
    Most tokens recur, so each distinct one is analysed only once.
    """
    splitting, analysing = progress.stages("Splitting the texts", "Finding the words")
    text_tokens, tokens = _split_tokens(texts, splitting)

    words = numbering()
    word_codes, word_counts = list[int](), []
    for token in analysing.each(tokens, 10_000):
        found = words_of(token)
        word_codes += map(words.__getitem__, found)
        word_counts.append(len(found))
    token_words = count_matrix(np.array(word_codes, np.int32), word_counts, len(words))
    in_order = token_words[text_tokens.indices]
    lengths = np.diff(in_order.indptr[text_tokens.indptr])
    return count_matrix(in_order.indices, lengths, len(words)), list(words), _openings(text_tokens)


def count_phrases(
    words: sparse.csr_matrix, vocabulary: Sequence[str], usable: np.ndarray
) -> tuple[sparse.csr_matrix, list[str]]:
    """Return texts x phrases: the pairs of `usable` words that usually come together, such as "coit tower".

    `words` is what `count_words` returns.
    """
    codes, texts = words.indices, np.repeat(np.arange(words.shape[0]), np.diff(words.indptr))
    totals = np.bincount(codes, minlength=len(vocabulary))
    # A word with more than this share of the text cannot reach the lift with any other.
    usable = (usable & (totals >= _MIN_PHRASES) & (totals * _PHRASE_LIFT <= max(len(codes), 100_000)))[codes]
    starts = np.flatnonzero(usable[:-1] & usable[1:] & (texts[:-1] == texts[1:]) & (codes[:-1] != codes[1:]))
    first, second = codes[starts], codes[starts + 1]
    pairs = sparse.csr_matrix((np.ones(len(starts)), (first, second)), (len(vocabulary),) * 2).tocoo()
    rarer = np.minimum(totals[pairs.row], totals[pairs.col])
    expected = totals[pairs.row] * totals[pairs.col] / max(len(codes), 1)
    kept = pairs.data >= np.maximum(np.maximum(_PHRASE_LIFT * expected, _PHRASE_SHARE * rarer), _MIN_PHRASES)
    at = pairs.row[kept], pairs.col[kept]
    phrases = [f"{vocabulary[a]} {vocabulary[b]}" for a, b in zip(*at, strict=True)]
    numbers = sparse.csr_matrix((np.arange(len(phrases)) + 1, at), pairs.shape)
    found = np.asarray(numbers[first, second]).ravel() if phrases else np.zeros(len(starts), int)
    lengths = np.bincount(texts[starts[found > 0]], minlength=words.shape[0])
    return count_matrix(found[found > 0] - 1, lengths, len(phrases)), phrases


def _split_tokens(texts: Sequence[str], progress: Progress) -> tuple[sparse.csr_matrix, list[str]]:
    """Split texts at whitespace. Return texts x tokens, with the tokens in order, and the distinct tokens."""
    import pyarrow as pa
    import pyarrow.compute as pc

    chunks, lengths = [], [np.empty(0, int)]
    for batch in progress.slices(len(texts), _BATCH):
        # Half of an emoji, as in a post that was cut short, is no UTF-8.
        encoded = pa.array([text.encode(errors="replace") for text in texts[batch]], pa.large_string())
        split = pc.utf8_split_whitespace(encoded)
        tokens, owners = split.flatten(), split.value_parent_indices()
        filled = pc.not_equal(tokens, "")
        chunks.append(tokens.filter(filled).dictionary_encode())
        lengths.append(np.bincount(owners.filter(filled), minlength=len(split)))
    coded = pa.chunked_array(chunks or [pa.array([], pa.large_string()).dictionary_encode()]).combine_chunks()
    distinct = coded.dictionary.to_pylist()
    codes = coded.indices.to_numpy(zero_copy_only=False, writable=True)
    return count_matrix(codes, np.concatenate(lengths), len(distinct)), distinct


def _openings(text_tokens: sparse.csr_matrix) -> np.ndarray:
    """Give one code to texts with the same first tokens, since bots and adverts fill in templates."""
    long_enough = np.diff(text_tokens.indptr) >= 2 * _OPENING
    starts = text_tokens.indptr[:-1][long_enough]
    keys = np.zeros(len(starts), np.int64)
    for offset in range(_OPENING):
        keys = keys * 2_097_143 + text_tokens.indices[starts + offset]
    openings = np.full(len(long_enough), -1)
    openings[long_enough] = np.unique(keys, return_inverse=True)[1]
    return openings


@cache
def stop_words_of(language: str) -> frozenset[str]:
    if not stopwordsiso.has_lang(language):
        known = ", ".join(sorted(stopwordsiso.langs()))
        raise GeoTopoError(f"There are no stop words for the language '{language}'. Choose from: {known}.")
    return frozenset(map(fold, stopwordsiso.stopwords(language))) - _KEPT_ENGLISH


def languages_in(vocabulary: Sequence[str], totals: np.ndarray) -> list[str]:
    """Return English, which turns up everywhere, and each language whose stop words are common here."""
    shares = dict(zip(vocabulary, np.minimum(totals / max(totals.sum(), 1), _ONE_WORD_SHARE), strict=True))
    found = ["en"]
    while True:
        for word in stop_words_of(found[-1]):
            shares.pop(word, None)
        covered = {
            language: sum(shares[word] for word in sorted(shares.keys() & stop_words_of(language)))
            for language in sorted(stopwordsiso.langs())
        }
        best = max(covered, key=covered.__getitem__)
        if covered[best] < _LANGUAGE_SHARE:
            return found
        found.append(best)
