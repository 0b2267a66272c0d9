"""Ways to damage a file. Each takes its bytes and a seeded `random.Random`."""

import io
import json
import re
import struct
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_EDGE_BYTES = [
    *(struct.pack(kind, n) for kind in ("<H", ">H") for n in (0, 1, 0x7FFF, 0xFFFF)),
    *(struct.pack(kind, n) for kind in ("<I", ">I") for n in (0, 2**20, 2**31 - 1, 2**32 - 1)),
    *(struct.pack("<d", n) for n in (float("nan"), float("inf"), 1e300, -1e-300)),
]
_EDGE_WORDS = [
    *(b"", b"0", b"-1", b"nan", b"inf", b"1e308", b"1e-320", b"9" * 400, b"1048576"),
    *(b"1,5", b"1.2.3", b"1O0", b"1_0", b'"', b"\0", "²".encode(), "٣".encode(), b"x" * 5000),
]
_EDGE_VALUES = [None, True, 0, -1, 10**9, 10**30, 1e308, -1e308, 1e-320, "", "A", "x" * 5000]
_WORD = rb"[\w.]+"


def _place(content, random):
    """Headers and indexes lie at the ends, so most damage goes there."""
    end = random.randrange(min(len(content), 1000))
    return random.choice([end, end, len(content) - 1 - end, *random.sample(range(len(content)), 2)])


def _span(random):
    return random.choice([1, 1, 2, 4, 16, 64, 512])


def _overwritten(content, at, new):
    return (content[:at] + new + content[at + len(new) :])[: len(content)]


def _flipped(content, at, random):
    return _overwritten(content, at, bytes([content[at] ^ 1 << random.randrange(8)]))


def truncate(content, random):
    return content[: _place(content, random)]


def flip(content, random):
    return _flipped(content, _place(content, random), random)


def scramble(content, random):
    return _overwritten(content, _place(content, random), random.randbytes(_span(random)))


def zero(content, random):
    return _overwritten(content, _place(content, random), bytes(_span(random)))


def edge_number(content, random):
    return _overwritten(content, _place(content, random), random.choice(_EDGE_BYTES))


def drop(content, random):
    at = _place(content, random)
    return content[:at] + content[at + _span(random) :]


def repeat(content, random):
    at = _place(content, random)
    return content[: at + _span(random)] + content[at:]


def near(pattern):
    """Damage to one of the 16 bytes from a match, such as a DICOM tag's length or value."""

    def aimed(content, random):
        match = random.choice(list(re.finditer(pattern, content, re.DOTALL)))
        at = min(match.start() + random.randrange(16), len(content) - 1)
        if random.random() < 0.3:
            return _overwritten(content, at, random.choice(_EDGE_BYTES))
        return _flipped(content, at, random)

    return aimed


def _replaced(content, random, pattern, choices):
    match = random.choice(list(re.finditer(pattern, content)))
    return content[: match.start()] + random.choice(choices) + content[match.end() :]


def edge_word(content, random):
    return _replaced(content, random, _WORD, _EDGE_WORDS)


def edge_digits(content, random):
    return _replaced(content, random, rb"\d+", _EDGE_WORDS)


def separator(content, random):
    return _replaced(content, random, rb"[, \n]", [b"", b",,", b";", b"\n", b".", b',"'])


def edge_value(content, random):
    """Still JSON, with one value changed or gone. Each level is as likely as its siblings."""
    holder = root = json.loads(content)
    while True:
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and random.random() < 0.9):
            break
        holder = holder[key]
    alike = [
        value for value in _EDGE_VALUES if isinstance(value, str) == (type(holder[key]) is str)
    ]
    if random.random() < 0.15:
        del holder[key]
    else:
        holder[key] = type(holder[key])() if random.random() < 0.15 else random.choice(alike)
    return json.dumps(root).encode()


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(ZipInfo(name), member, ZIP_DEFLATED)
    return packed.getvalue()


def within(member, *edits):
    """Damage from before a ZIP file was packed, which its checksums cannot show."""

    def repacked(content, random):
        members = unzipped(content)
        return zipped(members | {member: random.choice(edits)(members[member], random)})

    return repacked


BYTES = (truncate, flip, flip, scramble, zero, edge_number, drop, repeat)
TEXT = (*BYTES, edge_word, edge_digits, separator)
JSON = (*BYTES, edge_digits, *[edge_value] * 12)
