"""The encoding of a text file that does not state one."""

import codecs
import re
from dataclasses import dataclass
from io import BufferedReader

import numpy as np

from threadtopics.errors import InputError, SettingError, option

UTF8 = "utf-8-sig"

# What spreadsheets and editors save today. Rarer code pages would win by chance on a few words.
_CANDIDATES = """utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be cp1252 mac-roman cp1250
    iso8859-2 cp1251 koi8-r cp1253 cp1254 cp1255 cp1256 cp1257 cp874 gb18030 big5hkscs cp932
    euc_jis_2004 cp949""".split()  # noqa: SIM905
# Far more files are in cp1252 than in any other of them.
_USUAL, _USUAL_WEIGHT = "cp1252", 1.3
_BLOCK_BYTES = 1 << 20
_SAMPLE_BYTES = 100_000
_WORD = rb"[^\s,;\"]"
# Among thousands of English words, the few that tell would count for nothing.
_TELLING_WORDS = re.compile(
    rb"(?<!%b)(?:%b++ ){0,2}[^\s,;\"\x80-\xff]*+[\x80-\xff]%b*+" % ((_WORD,) * 3)
)
# Some short lines of any encoding are valid UTF-8 by chance.
_OTHER_LINES_FOR_ONE_BY_CHANCE = 20
_ENOUGH_LINES = 10_000


@dataclass(frozen=True)
class Encoding:
    name: str
    # For a guess: a word as it reads, and as it would in the next most likely encoding.
    word: str = ""
    rival: tuple[str, str] | None = None


def named_encoding(name: str) -> Encoding:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise SettingError(
            f"{option('encoding')} {name} names no text encoding; try utf-8, cp1252 or gb18030."
        ) from None
    name = codecs.lookup(name).name
    return Encoding(UTF8 if name == "utf-8" else name)


def find_encoding(head: bytes, rest: BufferedReader, file_name: str) -> Encoding:
    """UTF-8, unless the words that are not ASCII show another encoding."""
    if head.count(0) * 10 > len(head) or head.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        return Encoding(_detected(head).name)
    sample = _words_not_in_utf8(head, rest, file_name)
    return _detected(sample) if sample else Encoding(UTF8)


def _words_not_in_utf8(block: bytes, rest: BufferedReader, file_name: str) -> bytes:
    """Empty for UTF-8, in which a broken line is damage. Refuses a mixture."""
    # JSON is UTF-8 by its standard, so a large dump is not searched to its end.
    is_json = block.lstrip().startswith((b"{", b"[{", b"[\n", b"[\r"))
    sample = bytearray()
    sound = other = first_other = lines_before = 0
    while block := block + rest.readline(_BLOCK_BYTES):
        if not rest.peek(1):
            block += b"\n"  # So that the last byte cannot pass for the start of a character.
        if _is_utf8(block):
            if sound < _ENOUGH_LINES and not block.isascii():
                sound += sum(not line.isascii() for line in block.splitlines())
        else:
            for number, line in enumerate(block.splitlines(keepends=True), lines_before + 1):
                if _is_utf8(line):
                    sound += not line.isascii()
                elif _is_mostly_broken(line):
                    other, first_other = other + 1, first_other or number
                    if len(sample) < _SAMPLE_BYTES:
                        sample += b" ".join(_TELLING_WORDS.findall(line[:_SAMPLE_BYTES])) + b"\n"
        lines_before += count_lines(block)
        if is_json:
            break
        block = rest.read(_BLOCK_BYTES)
    if sound * _OTHER_LINES_FOR_ONE_BY_CHANCE < other:
        return bytes(sample)
    if other > 1 and not is_json:
        found = _detected(bytes(sample))
        raise InputError(
            f"{file_name} mixes UTF-8 with another encoding, probably {found.name} (in "
            f"{other:,} lines, first in line {first_other:,}: {found.word!r}); save its parts in "
            f"one encoding, or skip those lines with {option('encoding', 'utf-8')}."
        )
    return b""


def count_lines(content: bytes) -> int:
    """Three times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def _is_utf8(content: bytes) -> bool:
    """A block may end inside a character."""
    try:
        codecs.utf_8_decode(content, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _is_mostly_broken(line: bytes) -> bool:
    text = line.decode("utf-8", "replace")
    return text.count("\ufffd") * 2 > len(text) - len(text.encode("ascii", "ignore"))


def _detected(sample: bytes) -> Encoding:
    import chardet

    found = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=_CANDIDATES
    )
    scores = {codecs.lookup(f["encoding"]).name: f["confidence"] for f in found if f["encoding"]}
    scores = {name: s * (_USUAL_WEIGHT if name == _USUAL else 1) for name, s in scores.items()}
    best, *others = sorted(scores, key=scores.__getitem__, reverse=True) or [UTF8]
    words = [word for word in sample.split() if not word.isascii()][:200]

    def read(word: bytes, name: str) -> str:
        return word.decode(name, "replace")[:40]

    for rival in (name for name in others if scores[name] * 2 > scores[best]):
        for word in (word for word in words if read(word, rival) != read(word, best)):
            return Encoding(best, read(word, best), (rival, read(word, rival)))
    return Encoding(best, read(words[0], best) if words else "")
