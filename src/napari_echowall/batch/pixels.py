"""Knowing a loop by its pixels, once anonymising has changed its file's bytes."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import napari_echowall as ew

from ..core.errors import EchowallError
from .content import loop_shape
from .folder import CaseFiles


class PixelSearch:
    """Finds the cases whose tracks were made on a loop."""

    def __init__(self) -> None:
        self._signs: dict[CaseFiles, tuple[tuple[int, ...], int] | None] = {}

    def pairs(
        self, cases: Iterable[CaseFiles], loops: Iterable[Path]
    ) -> list[tuple[Path, str]]:
        """Return each loop with the name of each case of it."""
        by_shape: dict[tuple[int, ...], dict[int, list[CaseFiles]]] = {}
        for case in cases:
            if (sign := self._sign(case)) is not None:
                by_shape.setdefault(sign[0], defaultdict(list))[sign[1]].append(case)
        found = []
        for loop in dict.fromkeys(loops) if by_shape else ():
            with contextlib.suppress(EchowallError):
                if not (by_checksum := by_shape.get(loop_shape(loop))):
                    continue
                cine = ew.read_cine(loop)
                found += [
                    (loop, case.name)
                    for checksum in by_checksum.keys() & set(cine.fingerprint.tolist())
                    for case in by_checksum[checksum]
                    if ew.load_track(case.track).find_in(cine) is not None
                ]
        return found

    def _sign(self, case: CaseFiles) -> tuple[tuple[int, ...], int] | None:
        """The shape of a case's loop, and the checksum of its first tracked frame."""
        if case not in self._signs:
            self._signs[case] = None
            with contextlib.suppress(EchowallError):
                track = ew.load_track(case.track)
                if track.fingerprint is not None:
                    shape = track.loop_length, *track.image_shape
                    self._signs[case] = shape, int(track.fingerprint[0])
        return self._signs[case]
