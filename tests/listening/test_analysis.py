"""Importing and analysing. But for the two public sets, every rating here is made up."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from scipy import stats

from affetto.errors import AffettoError
from affetto.listening.analysis import analyse
from affetto.listening.correlation import compute_fisher_mean
from affetto.listening.importing import import_ratings
from affetto.listening.ratings import ListenerRecord, Rating, Responses, read_responses
from affetto.listening.settings import REFERENCE, Card
from affetto.pipeline.workspace import ASSETS

PLAIN = "listener,clip,system,rating\nann,c1,ours,4.5\nbob,c1,ours,3\n"


@pytest.fixture
def public(corpora):
    if not (corpora.parent / "listening").is_dir():
        pytest.skip("there is no listening/ folder beside AFFETTO_CORPORA")
    return corpora.parent / "listening"


def imported(folder, content, design=None, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    (folder / "table.csv").write_bytes(content.encode(encoding))
    import_ratings(folder / "test", folder / "table.csv", design)
    return read_responses(folder / "test")


def list_ratings_by_worker(responses, excluded=()):
    workers = {listener.pseudonym: listener.worker for listener in responses.listeners}
    return [
        rating._replace(listener=workers[rating.listener])
        for rating in responses.ratings
        if rating.listener not in excluded
    ]


@pytest.mark.corpora
def test_our_screening_gives_the_authors_filtered_file(public, tmp_path):
    whole, filtered = (
        imported(tmp_path / name, (public / f"codec_mushra/{name}.csv").read_text())
        for name in ("ratings_formated", "ratings_formated_filtered")
    )
    assert (len(whole.ratings), len(whole.listeners)) == (1512, 21)
    kept = list_ratings_by_worker(whole, excluded=analyse(whole)["excluded"])
    assert kept == list_ratings_by_worker(filtered) != list_ratings_by_worker(whole)


@pytest.mark.corpora
def test_a_real_webmushra_file_gives_pandas_means_and_scipys_intervals(public, tmp_path):
    responses = imported(tmp_path, (file := public / "webmushra/mushra.csv").read_text())
    found = analyse(responses)
    assert (len(responses.ratings), found["listeners"]) == (408, 17)
    means = pd.read_csv(file).pivot_table("rating_score", "session_uuid", "rating_stimulus")
    for system, own in means.items():
        cell = found["tables"]["quality"][system]["overall"]
        assert (cell["low"], cell["high"]) == pytest.approx(
            np.clip(stats.ttest_1samp(own, 0).confidence_interval(), 0, 100)
        )


def test_the_cde_papers_correlations_give_its_macro_column():
    for _, _, *row in YAML(typ="safe").load(ASSETS / "papers.yaml")["cde_3a"]["groups"][""]:
        *by_emotion, macro = map(float, row)
        mean = compute_fisher_mean(by_emotion, [20] * len(by_emotion))
        assert mean == pytest.approx(macro, abs=0.006)


def test_tracking_and_wilcoxon_agree_with_scipy():
    cells = list(product(range(9), ["happy", "sad"], range(8), [REFERENCE, "a", "b"]))
    values = np.random.default_rng(0).integers(1, 6, len(cells))
    ratings = [
        Rating(str(n), f"{e}{c}", s, "intensity", v, e)
        for (n, e, c, s), v in zip(cells, values, strict=True)
    ]
    card = Card(design="intensity", systems=["a", "b"])
    listeners = [ListenerRecord(str(number)) for number in range(9)]
    tables = analyse(Responses(card, listeners, ratings))["tables"]
    by_clip, by_listener = values.reshape(9, 2, 8, 3).mean(0), values.reshape(9, 16, 3).mean(1)
    rho = [stats.spearmanr(own[:, 0], own[:, 2]).statistic for own in by_clip]
    assert tables["correlation"]["b"]["sad"]["value"] == pytest.approx(rho[1])
    exact = stats.permutation_test(
        [stats.rankdata(by_clip[1, :, 0].round(9))],
        lambda ranks, axis: abs(
            stats.pearsonr(ranks, stats.rankdata(by_clip[1, :, 2].round(9)), axis=axis).statistic
        ),
        permutation_type="pairings",
        alternative="greater",
        n_resamples=np.inf,
    )
    assert tables["correlation"]["b"]["sad"]["p"] == pytest.approx(exact.pvalue)
    assert tables["correlation"]["b"]["overall"]["value"] == pytest.approx(
        np.tanh(np.arctanh(rho).mean())
    )
    assert tables["error"]["b"]["overall"]["value"] == pytest.approx(
        abs(by_clip[..., 2] - by_clip[..., 0]).mean()
    )
    for column, means in (("p by sample", by_clip.reshape(-1, 3)), ("p by listener", by_listener)):
        plain = stats.wilcoxon((means[:, [0, 2]] - means[:, [1]]).round(9)).pvalue
        assert min(tables["intensity"][s][column]["p"] for s in (REFERENCE, "b")) == pytest.approx(
            min(1, 2 * plain.min())
        )


def test_a_listener_who_contradicts_their_swapped_repeats_is_left_out(tmp_path):
    rows = [
        f"{name},c,{pair},{v}"
        for name, again in (("steady", -2), ("careless", 2))
        for pair, v in (("a,b", 2), ("b,a", again))
    ]
    found = analyse(
        imported(tmp_path, "\n".join(["listener,clip,system,against,rating", *rows]), "cmos")
    )
    assert found["excluded"] == {"2": "agreed with 0 of 1 swapped repeats"}
    assert found["tables"]["preference"]["a vs b"]["overall"] == {
        "value": 2,
        "no_interval": "one listener",
    }


def test_an_mturk_file_with_numbered_stimuli(tmp_path):
    header = "HITId,WorkerId,AssignmentStatus,Input.clip,Input.emotion"
    header += ",Input.system1,Input.system2,Answer.rating1,Answer.rating2"
    responses = imported(
        tmp_path,
        f"{header}\nh,W1,Approved,c,Sad,a,b,2,5\nh,W2,Rejected,c,Sad,b,a,1,1\n",
        "intensity",
    )
    assert [r[:6] for r in list_ratings_by_worker(responses)[:2]] == [
        ("W1", "c", "a", "intensity", 2, "sad"),
        ("W1", "c", "b", "intensity", 5, "sad"),
    ]
    assert analyse(responses)["excluded"] == {"2": "rejected on MTurk"}


def test_a_webmushra_likert_file_tells_listeners_by_their_questionnaire(tmp_path):
    text = "session_test_id,name,trial_id,stimuli_rating,stimuli,rating_time\n"
    text += "t,ann,c, 4 ,a,9\nt,bob,c,2,a,9\n"
    assert [r[:5] for r in list_ratings_by_worker(imported(tmp_path, text, "mos"))] == [
        (n, "c", "a", "naturalness", v) for n, v in (("ann (session 1)", 4), ("bob (session 2)", 2))
    ]


def test_a_table_as_a_european_excel_saves_it_gives_the_same_ratings(tmp_path):
    saved = "My test;;;\r\n\r\n" + PLAIN.replace(",", ";").replace("4.5", "4,5").replace(
        "rating", "Rating"
    )
    assert imported(tmp_path / "a", saved, "mos", "utf-16") == imported(
        tmp_path / "b", PLAIN, "mos"
    )


@pytest.mark.parametrize(
    ("content", "design", "message"),
    [
        (PLAIN, None, "Give --design"),
        (PLAIN.replace("4.5", "45"), "mos", "Row 2 .* '45', where mos takes 1 to 5"),
        (PLAIN.replace("4.5", "4,5"), "mos", "Row 2 .* more cells"),
        (PLAIN.replace("bob", ""), "mos", "Row 3 .* has no listener"),
        (PLAIN.replace("bob", "Ann"), "mos", "listeners 'ann' and 'Ann'"),
        (PLAIN, "cmos", "has no against"),
        (PLAIN.replace("clip", "file"), "mos", "no header row with the columns listener and clip"),
    ],
)
def test_a_fault_is_named_and_nothing_is_imported(tmp_path, content, design, message):
    with pytest.raises(AffettoError, match=message):
        imported(tmp_path, content, design)
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
