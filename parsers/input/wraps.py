"""The lines that a terminal may have broken at its right edge, and the ways to join them again."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate

import polars as pl

from ...model.parallel import with_row_wise_column
from .cleaning import without_known_prefix
from .document import Document
from .repairs import RULE, rejoined

_MIN_WIDTH, _MAX_WIDTH = 30, 400
_FULL_LINES_OF_STRETCH, _MAX_WIDTHS = 3, 2
_SAMPLE_BYTES = 1 << 18
_MAX_SEARCHED_LINES = 5000
_TEXT = pl.col("text")


def wrap_widths(doc: Document, row_lines: pl.Series) -> list[int]:
    """The widths at which a terminal may have broken all lines, or those of a stretch."""
    if doc.starts_as_json and not _has_broken_string(doc.data[:_SAMPLE_BYTES]):
        return []
    width = pl.col("width")
    lines = doc.raw_lines.with_columns(width=_TEXT.str.len_chars())
    widest: int = lines.select(width.max()).item() or 0
    of_all = [widest] if _MIN_WIDTH <= widest <= _MAX_WIDTH else []
    if doc.starts_as_json:
        return of_all
    rests = lines.with_columns(before=width.shift(), above=_TEXT.shift())
    rests = rests.filter(
        width.is_between(1, "before"), pl.col("before").is_between(_MIN_WIDTH, _MAX_WIDTH)
    )
    # The rest of a row has figures, but is no row.
    rests = rests.join(row_lines.to_frame(), "line", "anti")
    rests = rests.filter(_TEXT.str.contains("[0-9]"), ~pl.col("above").str.contains(RULE))
    counts = rests.group_by("before").len().sort("len", "before", descending=True)
    of_stretches = counts.filter(
        pl.col("len") >= _FULL_LINES_OF_STRETCH, pl.col("before") != widest
    )
    return [*of_all, *of_stretches["before"].head(_MAX_WIDTHS)]


class Wraps:
    """A choice says for each of the raw lines whether it continues the one before."""

    def __init__(self, doc: Document, width: int) -> None:
        self.doc, self.width, self._lines = doc, width, doc.raw_lines
        is_full, is_longer = _TEXT.str.len_chars() == width, _TEXT.str.len_chars() > width
        self.is_of_all_lines: bool = not self._lines.select(is_longer.any()).item()
        if not self.is_of_all_lines:
            # A stretch reaches from one longer line to the next.
            stretches = self._lines.with_columns(stretch=is_longer.cum_sum())
            count = stretches.select(is_full.sum().over("stretch")).to_series()
            is_full &= pl.lit(count) >= _FULL_LINES_OF_STRETCH
        self._after_full = is_full.shift(fill_value=False) & ~is_longer
        # A rule that just fills the terminal ends there, unless more of the rule follows.
        is_rule = _TEXT.str.contains(RULE)
        self._after_text = self._after_full & (is_rule | ~is_rule.shift(fill_value=False))

    @property
    def _surely(self) -> pl.Expr:
        is_rule = _TEXT.str.contains(RULE)
        ends_in_rule = _TEXT.str.contains("[-=#*]{3}[-=+#*_ |]{0,3}$").shift(fill_value=False)
        is_rest = pl.when(is_rule).then(ends_in_rule).otherwise(~self._starts_like_others)
        return self._after_text & is_rest

    def has_unread_rests(self, row_lines: pl.Series) -> bool:
        """Whether a line that is no row follows a full one."""
        rests = self._lines.filter(self._after_full)
        rests = rests.filter(~pl.col("line").is_in(pl.lit(row_lines).implode()))
        return rests.height > 0

    @property
    def after_full_lines(self) -> pl.Series:
        return self._chosen(self._after_full)

    def rejoined(self, continues: pl.Series) -> Document:
        return rejoined(self.doc, self._lines, continues, "")

    def first_line(self, choice: pl.Series) -> int:
        return self._lines.filter(choice)["line"][0]

    def choices(self, row_lines: pl.Series) -> Iterator[pl.Series]:
        """In the first, a line that starts as others do stays a line. In the second it does not.

        A third goes by the cells of a CSV.
        There is none unless some rests were not read.
        """
        unread = self._lines.filter(self._after_full).join(row_lines.to_frame(), "line", "anti")
        if unread.height < 2 or _is_even_table(self._lines["text"], self.width):
            return
        continues = self.after_full_lines
        for rule in (self._surely, self._after_text):
            if (continues := self._chosen(rule)).sum() < 2:
                return
            yield continues
        if (by_cells := self._by_cells(continues)) is not None and not by_cells.equals(continues):
            yield by_cells

    def _by_cells(self, continues: pl.Series) -> pl.Series | None:
        """In a CSV, a line goes on while it lacks cells, or if what follows has none."""
        joined = ["".join(pieces) for _, _, pieces in self._joined(continues)[:_MAX_SEARCHED_LINES]]
        counts = Counter(
            (mark, text.count(mark)) for text in joined for mark in ",;\t" if mark in text
        )
        (mark, width), rows = counts.most_common(1)[0] if counts else (("", 0), 0)
        # The commas of an aligned table are those of its shapes.
        is_aligned = any("   " in text for text in joined)
        if is_aligned or width < 2 or rows < len(joined) / 2:
            return None
        found: list[bool] = []
        so_far = 0
        for text, may_continue in zip(self._lines["text"], continues, strict=True):
            own = text.count(mark)
            found.append(may_continue and so_far + own <= width)
            so_far = so_far + own if found[-1] else own
        return pl.Series(found, dtype=pl.Boolean)

    def fragments(self, row_lines: pl.Series) -> Iterator[pl.Series]:
        """The unread lines after a full one that are one word, and then those like no other."""
        is_unread = ~pl.col("line").is_in(row_lines.to_list()) & _TEXT.str.contains(r"[\w)]")
        is_above_rows = pl.col("line") + 1 == (row_lines.min() or 0)
        is_loose = (
            self._after_text & is_unread & (_TEXT.str.contains("[0-9]").shift() | is_above_rows)
        )
        words = self._chosen(is_loose & ~_TEXT.str.contains(r"\s"))
        odd = self._chosen(is_loose & ~self._starts_like_others)
        if words.any():
            yield words
        if (odd & ~words).any():
            yield odd | words

    def heads_of_rows(self, row_lines: pl.Series, unread_lines: pl.Series) -> pl.Series:
        """The rows that follow two full lines of words which are no rows, and may be their end."""
        is_row = pl.col("line").is_in(row_lines.to_list())
        is_unread = pl.col("line").is_in(unread_lines.to_list())
        is_head = is_unread & is_unread.shift() & self._after_full & (is_row.cum_sum() > 0)
        return self._chosen(self._after_full & is_row & is_head.shift())

    def labels(self, continues: pl.Series, row_lines: pl.Series) -> pl.Series:
        """The joins outside the rows after which a line such as `duration : 9 ms` starts."""
        first_line = pl.when(~pl.lit(continues)).then("line").forward_fill()
        is_label = _TEXT.str.contains(r"^\s{0,8}[A-Za-z][\w ()\[\]/.-]{0,60}:\s")
        follows_gap = _TEXT.str.contains(r"\s$").shift() | _TEXT.str.contains(r"^\s")
        is_outside = ~first_line.is_in(row_lines.to_list())
        return self._chosen(pl.lit(continues) & is_outside & is_label & follows_gap)

    def where(
        self, continues: pl.Series, lines: pl.Series, test: Callable[[str, str], bool]
    ) -> pl.Series:
        """The joins in these lines for which `test` holds of the text before and after."""
        found = [False] * len(continues)
        wanted = set(lines.head(_MAX_SEARCHED_LINES))
        for line, position, pieces in self._joined(continues):
            if line in wanted:
                text = "".join(pieces)
                for offset, cut in enumerate(accumulate(map(len, pieces[:-1])), 1):
                    found[position + offset] = test(
                        *map(without_known_prefix, (text[:cut], text[cut:]))
                    )
        return pl.Series(found, dtype=pl.Boolean)

    def start_of_chain(self, continues: pl.Series, count: int) -> int | None:
        """The first line that is made of so many pieces, of which many start alike."""
        for line, _, pieces in self._joined(continues):
            if len(pieces) >= count and sum(map(_has_word, pieces)) >= len(pieces) / 2:
                shapes = pl.DataFrame({"text": pieces}).select(_start_shape()).to_series()
                if shapes.n_unique() <= len(pieces) * 2 / 3:
                    return line
        return None

    def _joined(self, continues: pl.Series) -> list[tuple[int, int, list[str]]]:
        """Each joined line's number, the position of its first piece, and its pieces."""
        whole = self._lines.with_row_index().group_by(
            number=(~continues).cum_sum(), maintain_order=True
        )
        pieces = whole.agg(pl.col("line", "index").first(), "text").drop("number")
        return pieces.filter(_TEXT.list.len() > 1).rows()

    @cached_property
    def _starts_like_others(self) -> pl.Expr:
        shape = pl.lit(with_row_wise_column(self._lines, _start_shape().alias("shape"))["shape"])
        return shape.is_in(shape.filter(~self._after_full).implode()) | (_TEXT == "")

    def _chosen(self, rule: pl.Expr) -> pl.Series:
        return self._lines.select(rule.fill_null(False)).to_series()


def _has_word(text: str) -> bool:
    return re.search("[A-Za-z]{2}", text) is not None


def _is_even_table(texts: pl.Series, width: int) -> bool:
    """Whether the longest lines are the rows of a table: they follow each other and end alike."""
    is_full = _TEXT.str.len_chars() == width
    full = texts.to_frame("text").with_columns(follows=is_full.shift()).filter(is_full)
    ends = _TEXT.str.tail(12).str.replace_all("[0-9]", "0").str.replace_all("[A-Za-z]", "a")
    alike = pl.col("follows") & (ends == ends.shift())
    return full.select(alike.sum()).item() >= full.height / 2


def _has_broken_string(data: bytes) -> bool:
    lines = data.replace(b'\\"', b"").split(b"\n")[:-1]
    return any(line.count(b'"') % 2 for line in lines)


def _start_shape() -> pl.Expr:
    """The kinds of character that a line starts with, and the columns of its second word."""
    first_word = _TEXT.str.extract(r"^(\s*\S+\s*)")
    kinds = _TEXT.str.head(12).str.replace_all(r"[A-Za-z]+", "a").str.replace_all(r"[0-9]+", "0")
    kinds = kinds.str.replace_all(" +", " ").str.head(4)
    return pl.concat_str(kinds, first_word.str.len_chars(), separator=":")
