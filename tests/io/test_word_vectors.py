import gzip
import zipfile

import numpy as np
import pytest

from geotopo_core.errors import Cancelled, GeoTopoError
from geotopo_core.io.word_vectors import read_word_vectors
from geotopo_core.progress import Progress

VECTORS = {"tea": [1.0, 0.5, -2.0], "café": [0.0, 0.25, 3.0], "bar": [4.0, 5.0, 6.0]}
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items()).encode()


def binary(vectors, end=b"\n"):
    records = [word.encode() + b" " + np.array(v, "<f4").tobytes() + end for word, v in vectors.items()]
    return f"{len(vectors)} {len(next(iter(vectors.values())))}\n".encode() + b"".join(records)


def read(tmp_path, content, wanted):
    path = tmp_path / "vectors"
    path.write_bytes(content)
    return {word: vector.tolist() for word, vector in read_word_vectors(path, wanted).items()}


FORMS = {
    "glove": GLOVE,
    "word2vec text": b"3 3\n" + GLOVE.replace(b"\n", b" \n"),
    "word2vec binary": binary(VECTORS),
    "binary without line ends": binary(VECTORS, end=b""),
    "saved on Windows": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n"),
    "tabs and empty lines": b"\n" + GLOVE.replace(b" ", b"\t").replace(b"\n", b"\n\n"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_wanted_words(tmp_path, form, pack):
    found = read(tmp_path, pack(FORMS[form]), ["tea", "café", "absent"])
    assert found == {"tea": VECTORS["tea"], "café": VECTORS["café"]}


def test_binary_records_across_blocks_and_with_spaces_in_their_numbers(tmp_path):
    values = np.random.default_rng(0).normal(size=(3000, 300)).astype(np.float32)
    values[:, 0] = np.frombuffer(b" \n \n", "<f4")[0]
    vectors = {f"w{index}": row.tolist() for index, row in enumerate(values)}
    assert read(tmp_path, binary(vectors), vectors) == vectors


def test_the_exact_spelling_wins_and_otherwise_the_first(tmp_path):
    content = "Tea 1 1\ntea 2 2\ntea 3 3\nParis 4 4\nPARIS 5 5\ncafe\u0301 6 6\n".encode()
    assert read(tmp_path, content, ["tea", "paris", "café"]) == {
        "tea": [2, 2],
        "paris": [4, 4],
        "café": [6, 6],
    }


def test_a_phrase_is_not_its_first_word(tmp_path):
    assert read(tmp_path, b"a 0 0\nat home 1 1\nat 2 2\n", ["at"]) == {"at": [2, 2]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"word,x,y\ntea,1,2\n", "begins with 'word,x,y'"),
        (b"tea 0,5 1,5\n", "begins with 'tea 0,5 1,5'"),
        (b"bar 1 2\ntea 1\n", "'tea' is not followed by 2 numbers"),
        (b"tea 1 nan\n", "not a finite number"),
        (binary(VECTORS)[:-5], "ends after 2 of its 3 words"),
        (b"4 3\n" + GLOVE, "ends after 3 of its 4 words"),
        (gzip.compress(GLOVE, mtime=0)[:-12], "ended before"),
        (b"\x28\xb5\x2f\xfd", "Unpack it"),
    ],
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(GeoTopoError, match=cause):
        read(tmp_path, content, ["tea"])


def test_an_archive_or_a_missing_file_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", GLOVE)
    with pytest.raises(GeoTopoError, match="Unpack it"):
        read_word_vectors(tmp_path / "glove.zip", ["tea"])
    with pytest.raises(GeoTopoError, match=r"'none\.txt': No such file"):
        read_word_vectors(tmp_path / "none.txt", ["tea"])


def test_reading_can_be_cancelled(tmp_path):
    def cancel(fraction):
        raise Cancelled

    (tmp_path / "vectors").write_bytes(GLOVE)
    with pytest.raises(Cancelled):
        read_word_vectors(tmp_path / "vectors", ["tea"], progress=Progress(cancel))
