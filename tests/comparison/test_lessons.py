"""Each test checks the claims of one experiment, starting from the address that opens it."""

from urllib.parse import parse_qsl, urlsplit

import numpy as np

from outlier_app.comparison.contenders import read_contender
from outlier_app.comparison.lessons import LESSONS
from outlier_app.result import run
from outlier_app.settings import Settings


def panels(key):
    query = dict(parse_qsl(urlsplit(LESSONS[key].address).query))
    shared = Settings(top=query["top"])
    return [
        run(query["dataset"], read_contender(entry, shared))
        for entry in query["detector"].split(",")
    ]


def finds_exactly_the_outliers(result):
    return np.array_equal(result.flags, result.labels)


def finds_none(result):
    return not (result.flags & result.labels).any()


def test_every_lesson_has_a_test():
    assert [key for key in LESSONS if f"test_{key}" not in globals()] == []


def test_scaling():
    unscaled, scaled = panels("scaling")
    x, y = (scaled.table.frame[name] for name in "xy")
    assert x.std() > 4 * y.std()
    assert set(x[unscaled.flags]) == {x.min(), *x.nlargest(2)}
    highest = y.nlargest(2).index
    assert scaled.flags[highest].all()
    assert not unscaled.flags[highest].any()


def test_densities():
    kmeans, lof = panels("densities")
    assert finds_none(kmeans)
    loose = kmeans.table.frame.query("x > 2")
    from_middle = np.hypot(*(loose - loose.mean()).T.to_numpy())
    on_the_rim = loose.index[from_middle > np.quantile(from_middle, 0.9)]
    assert kmeans.flags[on_the_rim].sum() == 3
    assert finds_exactly_the_outliers(lof)


def test_fuzzy():
    plain, fuzzy, guarded = panels("fuzzy")
    giants = plain.matrix[plain.labels].mean(axis=0)

    def nearest_centre(result):
        return np.linalg.norm(result.detector.centres() - giants, axis=1).min()

    assert nearest_centre(plain) < 1 < 2 < nearest_centre(fuzzy)
    assert plain.ranks[plain.labels].min() > len(plain) / 2
    assert len(fuzzy.detector.centres()) == 2
    assert finds_exactly_the_outliers(fuzzy)
    assert finds_exactly_the_outliers(guarded)


def test_relation():
    autoencoder, forest = panels("relation")
    animals = forest.table.frame["animal"]
    assert set(animals[autoencoder.flags]) == {"Brachiosaurus", "Dipliodocus", "Triceratops"}
    mouse = (animals == "Mouse").to_numpy()
    assert forest.flags[mouse].all()
    assert autoencoder.scores[mouse] < autoencoder.scores[autoencoder.flags].min() / 5


def test_between():
    mahalanobis, ecod, lof = panels("between")
    assert np.abs(lof.matrix[lof.labels]).max() < 0.05
    for result in (mahalanobis, ecod):
        assert result.scores[result.labels] == result.scores.min()
    assert finds_exactly_the_outliers(lof)


def test_masking():
    classical, robust = panels("masking")
    first, second = classical.order[:2]
    assert first + 1 == 14
    assert classical.scores[first] > 2 * classical.scores[second]
    assert (classical.labels & ~classical.flags).sum() == 3
    assert robust.scores[robust.labels].min() > 10 * robust.scores[~robust.labels].max()


def test_neighbours():
    few, many = panels("neighbours")
    assert finds_none(few)
    assert finds_exactly_the_outliers(many)


def test_rhythm():
    knn, auto = panels("rhythm")
    dates, departures = (auto.table.frame[name] for name in ("date", "departures"))
    saturday, days = dates.dt.day_name() == "Saturday", dates.dt.strftime("%m-%d")
    assert departures[saturday].median() < 0.8 * departures[~saturday].median()
    assert (knn.flags & saturday & (days < "02-08")).sum() == 5
    assert not {"12-24", "12-25"} & set(days[knn.flags])
    assert {"02-08", "02-09", "11-28", "12-25"} <= set(days[auto.flags])
    assert list(days[auto.flags & saturday]) == ["02-09"]
    assert "Allowed for a rhythm: weekly." in auto.notes
