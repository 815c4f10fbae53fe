"""One sheet of a workbook."""

from collections.abc import Collection, Iterator
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from lindisc.errors import InputError, Note, listing
from lindisc.io.reader.dialect import find_decimal
from lindisc.io.reader.header import find_layout
from lindisc.io.reader.options import FileOptions
from lindisc.io.reader.table import Block, Table, block_length, damaged, sample_length


class SheetTable(Table):
    """A sheet, which the format obliges us to read whole."""

    slow = True

    def __init__(self, path: Path, options: FileOptions, expected: Collection[str]) -> None:
        super().__init__(path, options)
        try:
            book = fastexcel.read_excel(path.read_bytes())
            sheet = self._choose(book.sheet_names)
            text, floats = (
                book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind).to_polars()
                for kind in ("string", "float")
            )
        except fastexcel.FastExcelError as error:
            raise damaged(path, error) from error
        top = text.head(2 * sample_length(text.width)).fill_null("").rows()
        try:
            layout = find_layout(self, list(enumerate(map(list, top), 1)), expected)
        except InputError as error:
            raise InputError(" ".join([str(error), *(n.text for n in self.notes)])) from error
        layout.apply(self)
        text.columns = floats.columns = list(self.names)
        self.text, self.floats, self.first_line = text, floats, layout.first_line
        self.decimal = find_decimal(self)
        self.estimated_rows = text.height - layout.first_line + 1

    def blocks(self, numeric: Collection[str], others: Collection[str]) -> Iterator[Block]:
        frame = self.text.with_columns([self._exact(name) for name in numeric])
        frame = frame.slice(self.first_line - 1)
        lines = np.arange(frame.height) + self.first_line
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, lines = frame.filter(filled), lines[filled.to_numpy()]
        step = block_length(frame.width)
        for at in range(0, frame.height, step):
            yield Block(self, frame.slice(at, step), lines[at : at + step])

    def _exact(self, name: str) -> pl.Series:
        """Read as text, numbers are rounded to nine decimals; read as floats, words vanish."""
        text, exact = self.text[name], self.floats[name].cast(pl.String)
        is_number = text.cast(pl.Float64, strict=False).is_not_null() & exact.is_not_null()
        return exact.str.replace(".", self.decimal, literal=True).zip_with(is_number, text)

    def _choose(self, sheets: list[str]) -> str:
        wanted = self.options.sheet
        if wanted is None:
            if len(sheets) > 1:
                text = (
                    f"Read the sheet {sheets[0]!r} of {self.path}; --sheet chooses another: "
                    f"{listing(map(repr, sheets[1:]))}."
                )
                self.notes = (Note(text),)
            return sheets[0]
        if wanted in sheets:
            return wanted
        if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1]
        raise InputError(
            f"--sheet: {self.path} has no sheet {wanted!r}. It has {listing(map(repr, sheets))}."
        )
