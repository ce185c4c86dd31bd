"""Draw the pictures in docs/images: python tools/draw_images.py"""

from pathlib import Path

import pybridge as pb
from pybridge.outlier_detection import forward_search
from pybridge.report.plots import off_screen, save_plot

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def main() -> None:
    colon = pb.datasets.survival("colon")
    deaths = colon[colon.etype == 2]
    fit = pb.coxph("Surv(time, status) ~ rx + factor(extent) + nodes", deaths)
    prostate = pb.coxph("Surv(time, status) ~ rx1 + wt1 + sz1 + sg1 + hx", pb.datasets.prostate())
    with off_screen():
        pictures = {
            "curves": pb.survfit("Surv(time, status) ~ rx", deaths).plot(),
            "forest": fit.plot(),
            "forward-search": forward_search(prostate).plot(statistics="sz1", envelopes=True),
        }
    for name, axes in pictures.items():
        print(save_plot(axes, IMAGES / f"{name}.png", dpi=110))


if __name__ == "__main__":
    main()
