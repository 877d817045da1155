"""Splitting text into rows and cells, in Python."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from cure.io.cells import is_figure

COMMENT = r"#+(?:[ \t].*)?$"  # Neither #N/A nor #ff0000 is one.
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'

csv.field_size_limit(2**31 - 1)  # By default, a cell above 131,072 characters is an error.


def count_lines(text: str) -> int:
    """Count the line ends, of any kind."""
    return text.count("\n") + (len(re.findall("\r(?!\n)", text)) if "\r" in text else 0)


class Row(NamedTuple):
    line: int  # From 1, as in an editor.
    next_line: int
    cells: list[str]


class Splitter(NamedTuple):
    separator: str  # A space stands for any run of blanks.
    width: int = 0  # The cells in a row, once that is known.
    starts_with_text: bool = False  # Then a row may start as a comment does.
    keeps_empty_rows: bool = False

    def split(self, text: str, first_line: int, strict: bool = False) -> Iterator[Row]:
        """Yield the rows that are not blank. This is slow: it serves to study and to explain."""
        lines = io.StringIO(self.tidy(text), newline="")
        reader, line = csv.reader(lines, delimiter=self.separator, strict=strict), first_line
        try:
            for cells in reader:
                if cells:
                    yield Row(line, first_line + reader.line_num, [cell.strip() for cell in cells])
                line = first_line + reader.line_num
        except csv.Error as error:
            raise ValueError(f"Line {line} has a quote that does not close: {error}.") from None

    def tidy(self, text: str) -> str:
        """Empty blank rows and comments, and mend uneven blanks. Every line keeps its place."""
        mark = self.separator
        if "\r" in text:
            text = self._replace_unquoted(r"\r\n?", "\n", text)
        if mark == " " and '"' in text:
            text = self._replace_unquoted(r"[^\S\n]+", " ", text)
            text = self._replace_unquoted(r"(?m:^ | $)", "", text)
        elif mark == " ":  # The same, several times faster.
            text = "\n".join([" ".join(line.split()) for line in text.split("\n")])
            if "#" not in text:
                return text
        even = rf"(?:[^\t\n]*\t){{{max(0, self.width - 1)}}}[^\t\n]*$"
        uneven = rf'|(?!{even})[^"\n]+$' if mark == "\t" else ""
        untidy = rf"(?m)^({COMMENT}|[ \t{mark}]+${uneven})|(?<![^\n{mark}]) *({_QUOTED})"
        return re.sub(untidy, lambda match: match[2] or self._mend(match[1]), text)

    def count_rows(self, text: str, first_line: int) -> int:
        """Count the rows, empty or not, but no comments. Refuse a quote that never closes."""
        opening = rf'"(?<![^\r\n{self.separator}]")'
        unquoted = re.sub(rf"{opening}{_QUOTED[1:]} *(?![^\r\n{self.separator}])", "?", text)
        if re.search(opening, unquoted):
            self.check_shape(text, first_line)
        lines = unquoted.splitlines() if "#" in text else []
        comments = (line for line in lines if re.match(COMMENT, line))
        return count_lines(unquoted) - sum(not self._mend(line) for line in comments)

    def find_row(self, text: str, first_line: int, index: int) -> Row:
        [row] = islice(self.split(text, first_line), index, index + 1)  # Or else a ValueError.
        return row

    def check_shape(self, text: str, first_line: int) -> None:
        for line, _, cells in self.split(text, first_line, strict=True):
            if len(cells) != self.width:
                raise ValueError(
                    f"Line {line} does not have {self.width} cells like the other rows, but "
                    f"{len(cells)}: {self.separator.join(cells)[:80]!r}. Correct or remove it."
                )

    def finish_row(self, text: str, file: TextIO, size: int) -> str:
        """If the lines end within quotes, read on until those close, or for `size` characters."""
        parts, is_open, edges = [text], False, f"\r\n{self.separator}"
        while True:
            # The last quote shows by its place whether it opens a cell. If not, counting decides.
            if '"' in parts[-1] and '"' in (part := f"\n{parts[-1]}\n".replace('""', "")):
                before, _, after = part.rpartition('"')
                is_odd = is_open != part.count('"') % 2
                is_open = before[-1] in f" {edges}" and (after[0] not in edges or is_odd)
            if not is_open or size <= 0 or not (line := file.readline()):  # It may never close.
                return "".join(parts)
            parts.append(line)
            size -= len(line)

    def _replace_unquoted(self, pattern: str, new: str, text: str) -> str:
        if '"' not in text:
            return re.sub(pattern, new, text)
        quoted_or_comment = rf"(?<![^\s{self.separator}]){_QUOTED}|(?<![^\r\n])#+[ \t][^\r\n]*"
        return re.sub(f"({quoted_or_comment})|{pattern}", lambda match: match[1] or new, text)

    def _mend(self, line: str) -> str:
        cells, words = line.split(self.separator), line.split()
        filled, fits = list(filter(str.strip, cells)), len(cells) == self.width
        if re.match(COMMENT, line):
            return line if fits and self.starts_with_text and any(map(is_figure, cells)) else ""
        if not filled:
            return line if fits and self.keeps_empty_rows else ""
        # Tabs that align columns get doubled, or typed as spaces.
        if len(filled) != self.width and 2 * len(list(filter(is_figure, words))) > len(words):
            filled = words
        return "\t".join(filled) if len(filled) == self.width else line
