"""Two square charts. They are drawn with Pillow, as a plotting library would add a fifth to the base install."""

import math
from collections.abc import Sequence

from PIL import Image, ImageDraw

from ricecount.detections import Array
from ricecount.evaluation.matching import RECALL_LEVELS

SIDE, LEFT, TOP, SPAN = 1400, 170, 110, 1130  # at twice the final size, which smooths the lines
INK = (31, 119, 180)


class _Chart:
    """Both axes run from 0 to a round number at or above `largest`."""

    def __init__(self, largest: float, title: str, across: str, up: str) -> None:
        power = 10 ** math.floor(math.log10(largest / 5))
        step = next(power * factor for factor in (1, 2, 5, 10) if largest / (power * factor) <= 8)
        ticks = math.ceil(largest / step - 1e-9)
        self.limit = ticks * step
        self.picture = Image.new("RGB", (SIDE, SIDE), "white")
        self.draw = ImageDraw.Draw(self.picture, "RGBA")
        for value in (tick * step for tick in range(ticks + 1)):
            x, y = self.at(value, value)
            self.draw.line([x, TOP, x, TOP + SPAN], "#ddd", 2)
            self.draw.line([LEFT, y, LEFT + SPAN, y], "#ddd", 2)
            self.draw.text((x, TOP + SPAN + 16), f"{value:g}", "black", anchor="mt", font_size=30)
            self.draw.text((LEFT - 16, y), f"{value:g}", "black", anchor="rm", font_size=30)
        self.draw.text((LEFT + SPAN / 2, TOP / 2), title, "black", anchor="mm", font_size=38)
        self.draw.text((LEFT + SPAN / 2, SIDE - 60), across, "black", anchor="mm", font_size=34)
        strip = Image.new("RGB", (SPAN, 50), "white")
        ImageDraw.Draw(strip).text((SPAN / 2, 25), up, "black", anchor="mm", font_size=34)
        self.picture.paste(strip.rotate(90, expand=True), (12, TOP))

    def at(self, x: float, y: float) -> tuple[float, float]:
        return LEFT + SPAN * x / self.limit, TOP + SPAN * (1 - y / self.limit)


def precision_recall_chart(precisions: Array, title: str) -> Image.Image:
    chart = _Chart(1, f"{title}: AP50 {precisions.mean():.3f}", "Recall", "Precision")
    chart.draw.line([chart.at(x, y) for x, y in zip(RECALL_LEVELS, precisions, strict=True)], INK, 5, "curve")
    return chart.picture.reduce(2)


def count_chart(true: Sequence[float], counted: Sequence[float], title: str) -> Image.Image:
    chart = _Chart(max(*true, *counted, 5), title, "True count of a photo", "Counted by the model")
    chart.draw.line([chart.at(0, 0), chart.at(chart.limit, chart.limit)], "grey", 3)
    for x, y in zip(true, counted, strict=True):
        chart.draw.circle(chart.at(x, y), 9, (*INK, 170))
    return chart.picture.reduce(2)
