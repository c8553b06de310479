import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import geotopo_core as gt
from geotopo_core.street_types.baselines import CombinedLDA, ThreeDLDA
from tests.street_types.lda.plain_sampler import planted

METHODS = [gt.WMLDA, CombinedLDA, ThreeDLDA]
SMALL = {"text": np.array([[3, 0, 1], [0, 0, 0], [0, 4, 0]]), "venues": np.array([[1, 0], [0, 0], [0, 2]])}


@pytest.fixture(scope="module")
def city():
    return planted(1500, 6, {"text": (400, 40), "venues": (60, 6)})


@pytest.fixture(scope="module")
def model(city):
    return gt.WMLDA(6, n_iter=200).fit(city[0])


@pytest.fixture(scope="module")
def large():
    """Enough tokens for eight blocks."""
    return planted(4000, 6, {"text": (300, 500), "venues": (60, 40)})[0]


def matched(model, word_shares):
    """The model's type for each planted one."""
    return linear_sum_assignment(word_shares["text"] @ model.word_shares_["text"].T, maximize=True)[1]


def test_planted_types_are_recovered(city, model):
    _, shares, word_shares = city
    order = matched(model, word_shares)
    for name, truth in word_shares.items():
        assert np.abs(model.word_shares_[name][order] - truth).sum(axis=1).max() / 2 < 0.12
    assert (model.shares_[:, order].argmax(axis=1) == shares.argmax(axis=1)).mean() > 0.9
    assert (
        (model.top_words("text", 10)[order] == word_shares["text"].argmax(axis=1)[:, None]).any(axis=1).all()
    )


def test_the_trace_rises_and_ends_at_the_last_sweep(model):
    sweeps, likelihoods = model.trace_.T
    assert (sweeps[0], sweeps[-1]) == (1, 200)
    assert likelihoods[0] + 0.5 < likelihoods[-1] < 0


def test_shares_are_the_papers_theta_and_phi():
    model = gt.WMLDA(2, alpha=0.5, beta=1e-6, weights={"a": 3}, n_iter=100)
    pure = [[9, 0], [0, 9]] * 20
    model.fit({"a": [*pure, [8, 0], [0, 2]], "b": [*pure, [0, 20], [0, 0]]})
    first = model.shares_[0].argmax()
    np.testing.assert_allclose(model.word_shares_["a"][first], [1, 0], atol=1e-6)
    expected = [0.75 * 8.5 / 9 + 0.25 * 0.5 / 21, 0.5 / 3]  # The last street has one modality.
    np.testing.assert_allclose(model.shares_[-2:, first], expected, rtol=1e-6)


def test_weights_decide_between_modalities_that_disagree():
    random = np.random.default_rng(0)
    labels = {name: random.integers(2, size=300) for name in "ab"}
    counts = {name: random.poisson(np.eye(2).repeat(5, axis=1)[each] * 4) for name, each in labels.items()}
    for name, other in ("ab", "ba"):
        types = gt.WMLDA(2, weights={other: 0.1}, n_iter=60).fit(counts).shares_.argmax(axis=1)
        assert abs(np.corrcoef(types, labels[name])[0, 1]) > 0.99


def test_one_seed_gives_one_result_at_any_thread_count(large):
    one, *others = (gt.WMLDA(20, n_iter=4, n_jobs=n_jobs).fit(large) for n_jobs in (1, 2, 3, 8))
    for other in others:
        assert np.array_equal(one.shares_, other.shares_)
        assert np.array_equal(one.word_shares_["venues"], other.word_shares_["venues"])
        assert np.array_equal(one.trace_, other.trace_)
    assert np.array_equal(one.transform(large), others[-1].transform(large))
    assert not np.array_equal(one.shares_, gt.WMLDA(20, n_iter=4, random_state=1).fit(large).shares_)


def test_two_fits_at_once_both_finish_with_the_same_result(large):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: gt.WMLDA(5, n_iter=3, n_jobs=4).fit(large).shares_, range(2))
    assert np.array_equal(first, second)


def test_a_tiny_job_starts_no_thread():
    before, during = set(threading.enumerate()), set()
    gt.WMLDA(2, n_iter=5, n_jobs=64).fit(SMALL, gt.Progress(lambda _: during.update(threading.enumerate())))
    assert during <= before


@pytest.mark.parametrize("method", METHODS)
def test_a_street_without_words_has_equal_shares(method):
    model = method(4, n_iter=10).fit(SMALL)
    for shares in (model.shares_, model.transform(SMALL)):
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        assert (shares[1] == 0.25).all()
    assert model.entropy_[1] == pytest.approx(np.log(4))
    assert model.entropy_[2] < model.entropy_[1]


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize("n_words", [0, 3])
def test_a_modality_may_have_no_words(method, n_words):
    counts = {"empty": sparse.csr_matrix((3, n_words)), **SMALL}
    model = method(2, n_iter=10).fit(counts)
    assert model.word_shares_["empty"].shape == (2, n_words)
    np.testing.assert_allclose(model.shares_.sum(axis=1), 1)
    np.testing.assert_allclose(model.transform(counts).sum(axis=1), 1)


def test_a_modality_of_no_weight_gives_no_street_a_type():
    counts = {"text": SMALL["text"], "venues": [[1, 0], [5, 0], [0, 2]]}
    model = gt.WMLDA(2, weights={"venues": 0}, n_iter=10).fit(counts)
    assert (model.shares_[1] == 0.5).all()
    assert (model.transform(counts)[1] == 0.5).all()
    assert (model.trace_[:, 1] > -3).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("prior", [1e-6, 1e6])
def test_extreme_priors_give_finite_results(city, method, prior):
    model = method(17, alpha=prior, beta=prior, n_iter=5).fit(city[0])
    assert np.isfinite(model.trace_).all()
    assert (model.shares_ > 0).all()
    assert (model.transform(city[0]) > 0).all()


def test_every_form_of_a_matrix_gives_one_result_and_is_left_as_it_was():
    messy = sparse.csr_array(([1, 2, 0, 1, 4], [2, 0, 1, 0, 1], [0, 4, 4, 5]), shape=(3, 3), dtype=np.int32)
    clean = SMALL["text"]
    forms = [messy, clean.tolist(), clean.astype(float), sparse.coo_matrix(clean), sparse.csc_array(clean)]
    expected = gt.WMLDA(3, n_iter=5).fit({"text": clean}).shares_
    for form in forms:
        assert np.array_equal(gt.WMLDA(3, n_iter=5).fit({"text": form}).shares_, expected)
    assert messy.indices.tolist() == [2, 0, 1, 0, 1]


def test_transform_agrees_with_the_fit(city, model):
    assert np.abs(model.transform(city[0]) - model.shares_).sum(axis=1).mean() / 2 < 0.05


def test_transform_of_one_word_is_its_exact_posterior():
    model = gt.WMLDA(2, alpha=0.5)
    model.word_shares_ = {"text": np.array([[0.6, 0.4], [0.2, 0.8]])}
    np.testing.assert_allclose(model.transform({"text": [[1, 0]]}), [[1.25 / 2, 0.75 / 2]], rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_transform_needs_only_the_settings_the_word_shares_and_the_street(city, method):
    fitted, bare = method(6, n_iter=20).fit(city[0]), method(6)
    bare.word_shares_ = fitted.word_shares_
    some = {name: matrix[[9, 3]] for name, matrix in reversed(city[0].items())}
    assert np.array_equal(bare.transform(some), fitted.transform(city[0])[[9, 3]])


def test_transform_takes_fewer_modalities_or_no_streets(city, model):
    text, venues = city[0].values()
    assert np.array_equal(
        model.transform({"text": text}), model.transform({"text": text, "venues": venues * 0})
    )
    assert model.transform({"text": text[:0]}).shape == (0, 6)


def test_progress_rises_to_one_and_can_cancel(city):
    fractions = []
    gt.WMLDA(3, n_iter=10).fit(city[0], gt.Progress(fractions.append))
    assert fractions == sorted(fractions)
    assert (len(set(fractions)), fractions[-1]) == (11, 1)

    def cancel(fraction):
        if fraction > 0:
            raise gt.Cancelled

    model = gt.WMLDA(3, n_iter=10**9)
    with pytest.raises(gt.Cancelled):
        model.fit(city[0], gt.Progress(cancel))
    assert not hasattr(model, "shares_")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_types": 251}, "n_types must be a whole number from 1 to 250, not 251"),
        ({"n_types": 2.5}, "n_types must be a whole number"),
        ({"n_iter": 0}, "n_iter must"),
        ({"alpha": 0}, "alpha must"),
        ({"beta": float("nan")}, "beta must"),
        ({"n_jobs": "2"}, "n_jobs must"),
        ({"random_state": -1}, "random_state must"),
        ({"weights": np.ones(2)}, "must map modality names"),
        ({"weights": {"txt": 1}}, "names 'txt', but the modalities are 'text', 'venues'"),
        ({"weights": {"text": -1}}, "weight of 'text'"),
        ({"weights": {"text": 0, "venues": 0}}, "Every modality has a weight of 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.WMLDA(**settings).fit(SMALL)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (SMALL["text"], "by modality"),
        ({}, "at least one modality"),
        ({"text": ["a", "b"]}, "'text' must be a matrix"),
        ({"text": [[1, 2], [3]]}, "'text' must be a matrix"),
        ({"text": [[0.5, 1]]}, "raw counts"),
        ({"text": [[-1, 1]]}, "must hold counts"),
        ({"text": [[np.nan, 1]]}, "must hold counts"),
        ({"text": [[2**32 + 1, 1]]}, "must hold counts"),
        ({"text": [[2**30, 2**30]]}, "words in all"),
        ({"text": [[10**7]], "venues": [[10**7]]}, "A street has over 15,000,000 words"),
        ({"text": sparse.csr_array((2, 100_001))}, "the limit is 100,000"),
        ({"text": [[1]], "venues": [[1], [1]]}, "'text' has 1, 'venues' has 2"),
        ({"text": [[0, 0]]}, "No street has a word"),
    ],
)
def test_bad_counts_are_named(counts, message):
    with pytest.raises(gt.GeoTopoError, match=message):
        gt.WMLDA().fit(counts)


def test_transform_names_what_does_not_fit_the_model(model):
    with pytest.raises(gt.GeoTopoError, match="no modality 'trees'"):
        model.transform({"trees": [[1]]})
    with pytest.raises(gt.GeoTopoError, match="has 1 words, but the model was fitted on 400"):
        model.transform({"text": [[1]]})
    with pytest.raises(gt.GeoTopoError, match="not fitted"):
        gt.WMLDA().transform(SMALL)
