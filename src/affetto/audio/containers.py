"""What a container's headers say about its length. Decoders accept most truncated files."""

import os
import re
from typing import BinaryIO

# A program that writes to a pipe cannot know the size, and declares about 2 or 4 GiB.
MIN_PLACEHOLDER_SIZE = 0x7F000000
SIZE_TOLERANCE = 64  # bytes; some writers count the header in the data size
DATA_CHUNK = re.compile(r"^ *(?:data|SSND|Data Size) *: (\d+)(?: \(should be (\d+)\))?", re.M)
OUTER_CHUNK = re.compile(r"^ *(?:RIF[FX]|riff|Riff size|FORM) : (\d+) \(should be (\d+)\)", re.M)


def has_truncated_chunk(header_log: str, format_name: str) -> bool:
    """Return whether libsndfile's `header_log` shows a WAV, AIFF or AU file to be cut short."""
    data_chunk = None if format_name in ("W64", "RF64") else DATA_CHUNK.search(header_log)
    match = data_chunk or OUTER_CHUNK.search(header_log)
    if not match or not match[2]:
        return False
    return int(match[2]) + SIZE_TOLERANCE < int(match[1]) < MIN_PLACEHOLDER_SIZE


def has_truncated_ogg_page(file: BinaryIO) -> bool:
    """Return whether the file ends inside a page. Voice messages often lack the end-of-stream flag."""
    size = file.seek(0, os.SEEK_END)
    position = file.seek(0)
    while position < size and b"OggS".startswith((header := file.read(27))[:4]):
        if len(header) < 27:
            return True
        position = file.seek(position + 27 + header[26] + sum(file.read(header[26])))
    return position > size


def has_truncated_caf_chunk(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    position = file.seek(8)
    while len(header := file.read(12)) == 12:
        chunk_size = int.from_bytes(header[4:], signed=True)
        if chunk_size < 0:  # the data extends to the end of the file
            return False
        position += 12 + chunk_size
        if header[:4] == b"data" or position > size:
            return position > size
        file.seek(position)
    return False


def has_mp3_frame_count(file: BinaryIO) -> bool:
    """Return whether the first frame is a Xing or Info header, which states the length."""
    file.seek(0)
    header = file.read(10)
    start = 0
    if header.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * index for index, byte in enumerate(reversed(header[6:])))
    file.seek(start)
    return bool(re.search(b"Xing|Info", file.read(64)))
