"""What a simulated paddy looks like. Lengths are metres, angles radians from upright, colours RGB in daylight."""

from dataclasses import dataclass, replace

import numpy as np

from ricecount.detections import Array

Colour = tuple[float, float, float]

LEAVES = np.array([(84, 170, 112), (84, 158, 72), (112, 168, 62), (150, 188, 60), (184, 194, 70)])  # young to old
GRAINS = np.array(
    [(160, 208, 150), (176, 204, 108), (204, 210, 104), (212, 200, 104), (212, 186, 112), (208, 188, 140)]
)
GROUNDS = np.array([(50, 52, 40), (105, 90, 62), (120, 128, 135), (70, 90, 45), (150, 135, 110)])


@dataclass(frozen=True)
class Field:
    """The defaults are a thin, healthy stand that a network learns in a minute."""

    row_gap: float = 0.3
    hill_gap: float = 0.24
    tillers: float = 9  # a hill
    headed: float = 0.6  # the share of tillers that bear a panicle
    splay: float = 0.2  # of the tillers from their hill
    lean: float = 0.1  # by wind, all one way
    downwash: float = 0.0  # lean for each metre from the drone, by its rotors and by perspective

    leaf_length: float = 0.3
    leaf_width: float = 0.013
    leaf_tilt: float = 0.45
    leaf_curl: float = 0.6
    leaf_colour: Colour = (84, 152, 62)
    yellowed: float = 0.05  # the share of leaves that turn to straw from the tip
    gloss: float = 0.15

    panicle_length: float = 0.2
    panicle_rise: float = 0.04  # of its neck above the flag leaf's
    panicle_tilt: float = 0.5
    panicle_droop: float = 1.5
    branch_spread: float = 0.12
    panicle_girth: float = 0.0016  # how far grains lie from their branch
    grain_length: float = 0.009
    grain_colour: Colour = (214, 200, 100)

    weeds: float = 0  # broad-leaved plants a square metre
    ground_colour: Colour = (50, 52, 40)
    glint: float = 0.3  # of sky on the water
    sun: float = 0.4  # the share of the light that casts shadows
    gloom: float = 3.0  # how fast light dies with depth in the canopy, for each metre
    exposure: float = 0.9  # of the highlights, where 1 is white
    contrast: float = 1.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Field:
        """From thin green panicles at heading to lodged, drooping indica at harvest, in any weather."""
        stage = str(rng.choice(["heading", "erect", "filling", "lodged"], p=[0.3, 0.27, 0.35, 0.08]))
        ripeness = {"heading": rng.uniform(0, 0.2), "lodged": rng.uniform(0.6, 1)}.get(stage, rng.random())
        droop = rng.uniform(0, 0.2) if stage in ("heading", "erect") else rng.random()
        field, between = cls._ordinary(ripeness, droop, rng), rng.uniform
        if stage == "heading":  # still half in the sheath, and hardly paler than the leaves
            pale = between(0.45, 1)
            red, green, blue = np.multiply(field.grain_colour, pale) + np.multiply(
                field.leaf_colour, 1.15 - 1.15 * pale
            )
            field = replace(
                field,
                headed=between(0.1, 0.6),
                panicle_rise=between(-0.05, 0.06),
                panicle_girth=between(0.0007, 0.0016),
                branch_spread=between(0.01, 0.05),
                grain_colour=(red, green, blue),
            )
        if stage == "erect":  # japonica's short, packed panicles
            field = replace(field, panicle_girth=between(0.002, 0.0035), branch_spread=between(0.02, 0.07))
        if stage == "lodged":
            field = replace(field, lean=between(0.8, 1.2), yellowed=between(0.2, 0.9), headed=between(0.2, 0.45))
        if rng.random() < 0.25:  # leaves that flash in the sun are as bright as any panicle
            field = replace(field, gloss=between(0.5, 1.3), sun=between(0.55, 0.9))
        if rng.random() < 0.2:  # weeds grow where the stand is thin
            field = replace(field, weeds=between(10, 80), tillers=between(3, 9))
        return field

    @classmethod
    def _ordinary(cls, ripeness: float, droop: float, rng: np.random.Generator) -> Field:
        between = rng.uniform

        def shade(palette: Array, place: float) -> Colour:
            steps = np.linspace(0, 1, len(palette))
            red, green, blue = (np.interp(place, steps, channel) * rng.normal(1, 0.025) for channel in palette.T)
            return float(red), float(green), float(blue)

        return cls(
            row_gap=between(0.18, 0.3),
            hill_gap=between(0.11, 0.21),
            tillers=between(7, 14),
            headed=between(0.25, 0.95) * (1 - 0.45 * droop),
            splay=between(0.11, 0.26),
            lean=between(0, 0.7) ** 2,
            downwash=between(0, 0.7) ** 2,
            leaf_length=between(0.17, 0.3) + 0.2 * droop * rng.random(),
            leaf_width=between(0.009, 0.018),
            leaf_tilt=between(0.2, 0.55) + 0.3 * droop * rng.random(),
            leaf_curl=between(0.1, 1),
            leaf_colour=shade(LEAVES, ripeness * between(0.3, 1.5) + rng.normal(0, 0.12)),
            yellowed=ripeness * between(0, 0.7) ** 2,
            gloss=between(0, 0.8) ** 2,
            panicle_length=between(0.12, 0.17) + 0.05 * droop,
            panicle_rise=between(-0.02, 0.12) + 0.04 * droop,
            panicle_tilt=between(0.15, 0.5) + 0.3 * droop,
            panicle_droop=between(0.1, 0.6) + 1.7 * droop,
            branch_spread=between(0.03, 0.11) + 0.4 * droop * rng.random() ** 2,
            grain_length=between(0.007, 0.0105),
            grain_colour=shade(GRAINS, ripeness + rng.normal(0, 0.08)),
            ground_colour=shade(GROUNDS, rng.random()),
            glint=rng.random() ** 3,
            sun=float(np.clip(between(-0.4, 1.1), 0, 0.85)),
            gloom=between(2, 8),
            exposure=between(0.65, 1.25),
            contrast=between(1, 1.65),
        )
