"""Repairs that may be needed, but that only a parser can confirm.

None of them gives anything where the text shows no sign of that damage.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from ...model.names import shared_start
from .cleaning import clean
from .document import Document

_MIN_WIDTH, _MAX_WIDTH = 30, 400
_SAMPLE_BYTES = 1 << 18
_RULE = r"^[-=+#*_ |]*[-=#*]{4}[-=+#*_ |]*$"


def with_full_lines_rejoined(doc: Document, row_lines: pl.Series) -> Iterator[Document]:
    """Rejoin the lines that a terminal broke at its right edge, if their rests were not read.

    In the first copy, a line that starts as others do stays a line. In the second it does not.
    """
    is_json = doc.starts_as_json
    if is_json and not _has_broken_string(doc.data[:_SAMPLE_BYTES]):
        return
    lines, text = doc.raw_lines, pl.col("text")
    width = lines["text"].str.len_chars().max()
    if not isinstance(width, int) or not _MIN_WIDTH <= width <= _MAX_WIDTH:
        return
    needed = 1 if is_json else 2
    after_full = (text.str.len_chars() == width).shift(fill_value=False)
    unread = lines.filter(after_full).join(row_lines.to_frame(), "line", "anti")
    if not is_json and (unread.height < needed or _is_even_table(lines["text"], width)):
        return
    # A rule that just fills the terminal ends there, unless more of the rule follows.
    is_rule = text.str.contains(_RULE)
    after_text = after_full & (is_rule | ~is_rule.shift(fill_value=False))
    # A line that just fills the terminal is followed by one that starts as other lines do.
    start = _start_shape(text)
    starts_a_line = start.is_in(start.filter(~after_full).implode()) | (text == "")
    ends_in_rule = text.str.contains("[-=#*]{3}[-=+#*_ |]{0,3}$").shift(fill_value=False)
    surely = after_text & pl.when(is_rule).then(ends_in_rule).otherwise(~starts_a_line)
    for rule in (after_full,) if is_json else (surely, after_text):
        continues = lines.select(rule).to_series()
        if continues.sum() < needed:
            return
        yield _rejoined(doc, lines, continues, "")


def with_rows_rejoined(
    doc: Document, unreadable: Sequence[int], row_lines: pl.Series
) -> Iterator[Document]:
    """Rejoin each unreadable row with the line below it, as a forum or an editor breaks rows.

    The break is at a space, which is then dropped, or inside a cell.
    """
    if not unreadable or doc.starts_as_json:
        return
    lines, line = doc.frame.filter(pl.col("text") != ""), pl.col("line")
    is_loose = ~line.is_in(row_lines.to_list()) & ~pl.col("text").str.contains(_RULE)
    follows = line.is_in(list(unreadable)).shift(fill_value=False) & is_loose
    # Of several unreadable lines in a row, each second one is a rest.
    is_odd = pl.col("follows").cum_sum().over(pl.col("follows").rle_id()) % 2 == 1
    continues = lines.select(follows=follows).select(is_odd).to_series()
    if continues.any():
        for gap in (" ", ""):
            yield _rejoined(doc, lines, continues, gap)


def _rejoined(doc: Document, lines: pl.DataFrame, continues: pl.Series, gap: str) -> Document:
    whole = lines.group_by(number=(~continues).cum_sum(), maintain_order=True)
    whole = whole.agg(pl.col("line").first(), pl.col("text").str.join(gap)).drop("number")
    rejoined = doc.with_lines(clean(whole, doc.data))
    rejoined.lacks_final_newline = doc.lacks_final_newline
    return rejoined


def _is_even_table(texts: pl.Series, width: int) -> bool:
    """Whether the longest lines are the rows of a table: they follow each other and end alike."""
    is_full = texts.str.len_chars() == width
    ends = texts.str.tail(12).str.replace_all("[0-9]", "0").str.replace_all("[A-Za-z]", "a")
    alike = is_full & is_full.shift() & (ends == ends.shift())
    return alike.sum() >= is_full.sum() / 2


def _has_broken_string(data: bytes) -> bool:
    lines = data.replace(b'\\"', b"").split(b"\n")[:-1]
    return any(line.count(b'"') % 2 for line in lines)


def _start_shape(text: pl.Expr) -> pl.Expr:
    """The kinds of character that a line starts with, and the columns of its second word."""
    first_word = text.str.extract(r"^(\s*\S+\s*)")
    kinds = text.str.head(12).str.replace_all(r"[A-Za-z]+", "a").str.replace_all(r"[0-9]+", "0")
    kinds = kinds.str.replace_all(" +", " ").str.head(4)
    return pl.concat_str(kinds, first_word.str.len_chars(), separator=":")


# A logger's prefix keeps its form, but its numbers, its level and the date's names vary.
_LEVEL = r"(?i:trace|debug|info|notice|warn(?:ing)?|error|fatal|critical|stdout|stderr)"
_DATE_WORD = r"Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_VARYING = rf"[0-9]+|\b(?:{_LEVEL}|{_DATE_WORD})\b"
_VARYING_MARK = "\x01"
_MAX_PREFIX_CHARS = 200
_SAMPLE_LINES = 1000


def repeated_prefix(doc: Document) -> str | None:
    """A pattern for what a stretch of lines all start with."""
    if doc.starts_as_json:
        return None
    sample = doc.frame
    if sample.height > 2 * _SAMPLE_LINES:
        sample = pl.concat([sample.head(_SAMPLE_LINES), sample.tail(_SAMPLE_LINES)])
    lines = sample.filter(pl.col("text") != "")["text"]
    shape = _repeated_shape(lines)
    if shape is None:
        return None
    words = [
        f"(?:{_VARYING})".join(map(_escaped, word.split(_VARYING_MARK))) for word in shape.split()
    ]
    # Only one space goes with the prefix, so that the columns of a table stay aligned.
    ending = r"(?:[ \t]|$)" if shape[-1].isspace() else ""
    return r"^\s*" + r"\s+".join(words) + ending


def stands_above(doc: Document, prefix: str, row_lines: pl.Series) -> bool:
    """Whether the last line before the first row has the prefix."""
    above = doc.frame.filter(pl.col("line") < (row_lines.min() or 0), pl.col("text") != "")
    return above["text"].tail(1).str.contains(prefix).any()


def without_prefix(doc: Document, prefix: str) -> Document:
    stripped = doc.frame.with_columns(pl.col("text").str.replace(prefix, ""))
    return doc.with_lines(clean(stripped, doc.data))


def _escaped(literal: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", literal)


def _repeated_shape(lines: pl.Series) -> str | None:
    """The longest start, up to a separator, of the lines that have the commonest first word."""
    shapes = lines.str.head(_MAX_PREFIX_CHARS).str.strip_chars_start()
    shapes = shapes.str.replace_all(_VARYING, _VARYING_MARK).str.replace_all(" +", " ")
    shapes = shapes.str.replace("$", " ")
    first_words: list[str | None] = shapes.str.extract(r"^([^\s:\]]*[\s:\]])").to_list()
    counts = Counter(word for word in first_words if word is not None)
    if not counts:
        return None
    commonest = max(sorted(counts), key=counts.__getitem__)
    positions = [position for position, word in enumerate(first_words) if word == commonest]
    # Rows of one kind stand among others. A prefix is on nearly every line of its stretch.
    if len(positions) < 2 or len(positions) < 0.8 * (positions[-1] - positions[0] + 1):
        return None
    shared = shared_start(shapes.gather(positions).to_list())
    match = re.match(r".*[\s:\]|>]", shared)
    return match[0] if match and match[0].strip("-=+| \t") else None


_MARKDOWN_RULE = r"^\s*\|?(?:\s*:?-{2,}:?\s*\|)+(?:\s*:?-{2,}:?\s*)?$"


def without_markdown_bars(doc: Document) -> Document | None:
    """Turn a text table that somebody made into a Markdown one back into text."""
    if doc.starts_as_json or not doc.has(_MARKDOWN_RULE):
        return None
    text = pl.col("text").str.replace(r"^\s*\|\s?", "").str.replace_all(r"\s*\|\s*", "  ")
    return doc.with_lines(doc.frame.with_columns(text.str.strip_chars_end()))
