import io

import numpy as np
import pytest
from matplotlib.image import imread

import pybridge as pb
from pybridge.render.figures import figure_of, off_screen
from pybridge.render.pictures import picture_of

DRAWINGS = {
    "curves": lambda lung: pb.survfit("Surv(time, status) ~ sex", lung).plot(),
    "panels": lambda lung: pb.cox_zph(pb.coxph("Surv(time, status) ~ age + sex", lung)).plot(),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_pages_picture_is_the_one_that_matplotlib_would_save(name, lung):
    with off_screen():
        ours, plain = (figure_of(DRAWINGS[name](lung)) for _ in range(2))
    saved = io.BytesIO()
    plain.savefig(saved, format="png", dpi=60, bbox_inches="tight")
    found, expected = (
        imread(io.BytesIO(png)) for png in (picture_of(ours, "png", 60), saved.getvalue())
    )
    np.testing.assert_allclose(found, expected, atol=0.02)
