import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import pybridge as pb
from pybridge.render.figures import figure_of, new_figure, temporarily
from pybridge.render.page import PICTURE_STYLE
from pybridge.render.pictures import picture_of

Y = "Surv(time, status) ~ "


def awkward_axes(lung):
    """Multipliers beside a title, minor ticks, a name longer than its axis, and a right axis."""
    left, middle, right = new_figure((7, 2)).subplots(1, 3)
    left.plot([1e9, 1e9 + 3], [2e-7, 9e-7])
    left.set_title("A title", loc="left")
    middle.loglog([2, 9], [500, 1])
    middle.set_ylabel("A name that is far longer than the axis is")
    right.yaxis.tick_right()
    right.invert_xaxis()
    right.grid()
    return left


DRAWINGS = {
    "curves": lambda lung: pb.survfit(Y + "sex", lung).plot(),
    "panels": lambda lung: pb.cox_zph(pb.coxph(Y + "age + sex", lung)).plot(),
    "forest": lambda lung: pb.coxph(Y + "age + factor(sex)", lung).plot(),
    "awkward": awkward_axes,
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_pages_picture_is_the_one_that_matplotlib_would_save(name, lung):
    ours, plain = (figure_of(DRAWINGS[name](lung)) for _ in range(2))
    saved = io.BytesIO()
    plain.savefig(saved, format="png", dpi=60, bbox_inches="tight")
    found, expected = (
        imread(io.BytesIO(png)) for png in (picture_of(ours, "png", 60), saved.getvalue())
    )
    np.testing.assert_allclose(found, expected, atol=0.02)


def both_as_svg(**style):
    """A cloud with a missing point, as a page holds it and as matplotlib saves it."""
    figures, saved = [new_figure((3, 2)) for _ in range(2)], io.BytesIO()
    for figure in figures:
        figure.subplots().plot([*np.sqrt(range(50)), np.nan, 1], "o", color="#123456", **style)
    with temporarily(PICTURE_STYLE):
        figures[1].set_dpi(72)
        figures[1].savefig(saved, format="svg", dpi=125, bbox_inches="tight")
        return picture_of(figures[0], "svg", 125), saved.getvalue()


def test_a_clouds_dots_are_where_matplotlib_would_put_them():
    def dots(svg):
        groups = (parent.findall("{*}use") for parent in ElementTree.fromstring(svg).iter())
        return np.array([[dot.get("x"), dot.get("y")] for dot in max(groups, key=len)], float)

    ours, plain = both_as_svg()
    assert len(dots(ours)) == 51
    np.testing.assert_allclose(dots(ours), dots(plain), atol=0.02)
    assert re.search(rb'<g id="dot1">.*?x="0" y="-?0" style="fill: #123456', ours, re.DOTALL)


def test_a_crowded_clouds_pixels_are_those_that_matplotlib_would_save():
    ours, plain = (
        ElementTree.fromstring(s).find(".//{*}image") for s in both_as_svg(rasterized=True)
    )
    sources = [each.get("{http://www.w3.org/1999/xlink}href") for each in (ours, plain)]
    pixels = [imread(io.BytesIO(base64.b64decode(each.partition(",")[2]))) for each in sources]
    # matplotlib stores the picture upside down, and turns it over.
    np.testing.assert_allclose(pixels[0], pixels[1][::-1], atol=0.02)
    for name, sign in {"x": 1, "y": -1, "width": 1, "height": 1}.items():
        assert float(ours.get(name)) == pytest.approx(sign * float(plain.get(name)), abs=0.02)
