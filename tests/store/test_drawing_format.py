import pytest

from outlier_app.datasets.catalogue import load_dataset
from outlier_app.errors import InputError
from outlier_app.store.drawings import apply_drawing

ANIMALS = load_dataset("animals")


def draw(drawing):
    return apply_drawing(ANIMALS, ["body", "brain"], ANIMALS.roles, drawing)


def test_a_link_in_format_1_keeps_its_meaning():
    frame = draw("v1r0m1_400_-4.5e-7a1e+21_2a3.25_4").frame
    assert len(frame) == len(ANIMALS) + 1
    assert frame.iloc[0].tolist() == ["Cow", 400, -4.5e-7]
    assert frame[["body", "brain"]].tail(2).to_numpy().tolist() == [[1e21, 2], [3.25, 4]]
    assert ANIMALS.frame.body[1] == 465


def test_known_outliers_survive_erasing_but_not_new_points():
    assert draw("v1r0").known_outliers.tolist() == ANIMALS.known_outliers[1:].tolist()
    assert draw("v1a1_2").known_outliers is None


@pytest.mark.parametrize("drawing", ["v1a1_", "v2a1_2", "a1_2", "v1r28", "v1" + "a1_2" * 5001])
def test_a_drawing_that_cannot_be_trusted_is_refused(drawing):
    with pytest.raises(InputError, match="drawing"):
        draw(drawing)
