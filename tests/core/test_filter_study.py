import pytest

import napari_echowall as ew
from napari_echowall.core.settings.despeckle import METHODS
from napari_echowall.core.simulate import short_axis_loop


@pytest.fixture(scope="module")
def case():
    loop = short_axis_loop()
    return loop.cine.trimmed(0, 5), loop.points, loop.truth.to_labels(range(5))


def test_each_row_is_the_score_of_tracking_with_that_filter(case):
    cine, points, labels = case
    seen = []
    table = ew.compare_filters(
        cine, points, labels, closed=True, preset="paper", progress=seen.append
    ).set_index("filter")
    assert set(table.index) == {"none", *METHODS}
    assert table["mad"].nunique() == len(table)
    assert (table["frames"] == 4).all()
    assert (table["unit"] == "mm").all()
    track = ew.track_spdaf(cine, points, closed=True, preset="paper", despeckle="l2")
    scores = ew.compare(track, labels).query("frame > 0")
    assert table.loc["l2", "hausdorff"] == pytest.approx(scores["hausdorff"].mean())
    assert seen == sorted(seen)
    assert seen[-1] == pytest.approx(1)


def test_labels_on_the_key_frame_alone_are_refused(case):
    cine, points, labels = case
    with pytest.raises(ew.EchowallError, match="at least one other frame"):
        ew.compare_filters(cine, points, {0: labels[0]}, closed=True)
