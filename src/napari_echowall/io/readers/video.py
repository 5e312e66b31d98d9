"""AVI, MP4, MOV, WebM and GIF, through FFmpeg."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ...core.calibration import PLAYBACK
from ...core.errors import EchowallError
from ..reading import DAMAGED
from ..stack import Stack, check_size, timing_facts

# Left to itself, FFmpeg also follows playlists that name other files.
_OPTIONS = {"format_whitelist": "avi,mov,matroska,gif,asf,mpegts,mpeg,mpegvideo,h264"}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless told not to.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
)


@contextlib.contextmanager
def open_stack(path: Path) -> Iterator[Stack]:
    """Open a video's first picture stream, with its playback times."""
    with path.open("rb") as file:
        if _ends_early(file, path.stat().st_size):
            raise EchowallError(DAMAGED)
        with open_video(file) as stack:
            yield stack


@contextlib.contextmanager
def open_video(file: BinaryIO) -> Iterator[Stack]:
    """Open a video from a file object. The times are filled in as it is decoded."""
    with _container(file) as container:
        codec = container.streams.video[0].codec_context
        check_size((1, codec.height, codec.width))
        count = _count_frames(container)
    with _container(file) as container:
        stream = container.streams.video[0]
        # Frame threads swallow decoding errors.
        stream.codec_context.thread_type = "SLICE"
        decoded = container.decode(stream)
        first = next(decoded)
        turns = round(first.rotation / 90)
        step = -1 if turns % 2 else 1
        aspect = float(stream.sample_aspect_ratio or 1) ** -step
        facts = {"aspect": aspect}
        shape = (count, *(first.height, first.width)[::step])
        yield Stack(_frames(first, decoded, turns, facts), shape, facts)


def _container(file: BinaryIO) -> Any:
    file.seek(0)
    container = av.open(file, "r", container_options=_OPTIONS, **_ANY_TAGS)
    if not container.streams.video:
        container.close()
        raise EchowallError("It has no pictures in it. Give the video of the loop.")
    return container


def _count_frames(container: Any) -> int:
    """Count without decoding, so that the loop is allocated once."""
    count = 0
    for packet in container.demux(video=0):
        if packet.is_corrupt:
            raise EchowallError(DAMAGED)
        count += packet.size > 0 and not packet.is_discard
    return count


def _frames(
    first: av.VideoFrame,
    rest: Iterator[av.VideoFrame],
    turns: int,
    facts: dict[str, Any],
) -> Iterator[np.ndarray]:
    stored = first.format.name
    layout = "rgb24"
    if stored.startswith("gray"):
        layout = "gray" if stored == "gray" else "gray16le"
    reformatter, times = VideoReformatter(), []
    for frame in itertools.chain([first], rest):
        if frame.is_corrupt:
            raise EchowallError(DAMAGED)
        times.append(np.nan if frame.time is None else frame.time)
        yield np.rot90(reformatter.reformat(frame, format=layout).to_ndarray(), turns)
    # AVI stamps frames in the order stored, which is not always the order shown.
    facts.update(timing_facts(np.sort(times), PLAYBACK))


def _ends_early(file: BinaryIO, size: int) -> bool:
    """Tell whether the container promises more bytes; FFmpeg just stops there."""
    head = file.read(128)
    if head.startswith(b"GIF"):
        file.seek(max(size - 4096, 0))
        return not file.read().rstrip(b"\0\r\n ").endswith(b"\0;")
    if head.startswith(b"\x1aE"):
        segment = head.partition(b"\x18S\x80g")[2]
        width = 9 - segment[0].bit_length()
        unknown = 2 ** (7 * width) - 1  # as a live recording leaves it
        length = int.from_bytes(segment[:width]) & unknown
        return length != unknown and len(head) - len(segment) + width + length > size
    position = 0
    while position + 8 <= size and not head.startswith(b"0&"):
        file.seek(position)
        box = file.read(16)
        if box.startswith(b"RIFF"):
            length = 8 + int.from_bytes(box[4:8], "little")
        elif box[4:8].isalpha() and not head.startswith(b"RIFF"):
            length = int.from_bytes(box[:4])
            length = int.from_bytes(box[8:]) if length == 1 else length
        else:
            break
        position += length or size - position
    return position > size
