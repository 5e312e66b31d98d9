"""Finding the ventricle: look widely, then again and again round the answer."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..cine import Cine
from ..contours import geometry
from .maps import BOTH, ENDO, EPI, Evidence, Viewfinder
from .network import Network
from .walls import long_axis_wall, outline
from .window import Window, pixel_grid

TURNS = np.array([0, 2, 1, -1]) * np.pi / 2
"""Children's hearts are shown apex down, and exports are sometimes turned."""
TURNED = 0.03
"""How much more a picture must score if it has to be turned."""
# The first windows' sides, as fractions of the sector's size.
_WHOLE, _NEAR_CLICK = (1.05, 0.65), (0.6, 1.0, 0.35)
_BEYOND_DOUBT = 0.9
# Scores differ this much by chance, so a later, less usual size must win by more.
_CHANCE = 0.015
# A network divides contrast out, so it can see a ring in mere speckle. No short axis
# is as flat as this, though a hazy long axis can be.
_FLAT = 0.12
_ROUNDS = 3
# How much larger than a settled window is best for reading walls, by whether they are
# rings. A ring's faint outer wall is placed by what lies round it.
_ROOM = {False: 1.05, True: 1.2}
# The further windows of a closer look: their zoom, and their turn in radians.
_ZOOMS, _TURN = (1.07, 1.19), 0.1
# A window has settled once it moves or grows by less than this share of its side.
_SETTLED = 0.05


@dataclasses.dataclass(frozen=True, eq=False)
class Sighting:
    """A ventricle, and the mean evidence of the frames in which it was sought."""

    network: Network
    evidence: Evidence
    window: Window

    @property
    def score(self) -> float:
        """From 0 to 1: whether it is a ventricle, times how clear its walls are."""
        evidence = self.evidence
        clear = (evidence.certainty(ENDO) + evidence.certainty(EPI)) / 2
        return evidence.traits["ventricle"] * clear


def locate(
    network: Network,
    cine: Cine,
    frames: Sequence[int],
    seed: np.ndarray | None = None,
    turn: float = 0.0,
) -> Sighting | None:
    """Return the likeliest ventricle in the sector, or round a seed on square pixels.

    `turn` is how far the picture is taken to be turned, in radians.
    """
    ends = np.array([(span.start, span.stop - 1) for span in cine.tissue_box])
    box = ends.T * cine.pixel_size
    size = float(np.sqrt(np.ptp(box, axis=0).prod())) + cine.pixel_size.max()
    centre = box.mean(axis=0) if seed is None else seed
    best = None
    for share in _WHOLE if seed is None else _NEAR_CLICK:
        seen = settle(network, cine, frames, Window(centre, share * size, turn), seed)
        if seen and (best is None or seen.score > best.score + _CHANCE):
            best = seen
        if best and best.score > _BEYOND_DOUBT:
            break
    if best is None or not network.closed:
        return best
    viewfinder = Viewfinder(network, cine, best.window)
    return best if max(map(viewfinder.contrast, frames)) > _FLAT else None


def settle(
    network: Network,
    cine: Cine,
    frames: Sequence[int],
    window: Window,
    seed: np.ndarray | None = None,
) -> Sighting | None:
    """Move a window until it frames what the network sees in it."""
    for _ in range(_ROUNDS):
        evidence = Viewfinder(network, cine, window).look(*frames)
        framed = frame_of(evidence, network.closed, seed)
        if framed is None:
            return None
        moved = np.hypot(*(framed.centre - window.centre))
        change, window = moved + abs(framed.side - window.side), framed
        if change < _SETTLED * window.side:
            break
    return Sighting(network, evidence, window)


def frame_of(
    evidence: Evidence, closed: bool, seed: np.ndarray | None = None
) -> Window | None:
    """Return the window that suits the ventricle in `evidence`, if it holds one."""
    wall = outline(evidence, EPI, seed) if closed else long_axis_wall(evidence)
    if wall is None and not closed and (ring := outline(evidence, ENDO)) is not None:
        # The mitral ring may show only from closer by; take it for the lowest point.
        down = ring @ evidence.window.axes[0]
        wall = np.roll(ring, -down.argmax(), axis=0)
    if wall is None or not geometry.area(wall) > 0:
        return None
    window = Window.around(wall, closed)
    return (
        dataclasses.replace(window, angle=evidence.window.angle) if closed else window
    )


def roomy(window: Window, network: Network) -> Window:
    """Return the window through which to read the walls of a settled one."""
    return window.varied(_ROOM[network.closed])


def closer_look(network: Network, cine: Cine, frame: int, window: Window) -> Evidence:
    """Return a frame's evidence as the mean over windows a little larger and turned.

    The network's errors differ from one to the next, so they partly cancel.
    """
    window = roomy(window, network)
    main = Viewfinder(network, cine, window).look(frame, sides=BOTH)
    points = main.window.from_pixels(pixel_grid(main.size), main.size)
    logits = [main.logits]
    for zoom, turn in zip(_ZOOMS, (-_TURN, _TURN), strict=True):
        other = Viewfinder(network, cine, window.varied(zoom, turn)).look(
            frame, sides=BOTH
        )
        logits.append(np.array([other.at(n, points) for n in range(len(main.logits))]))
    return dataclasses.replace(main, logits=np.mean(logits, axis=0))
