"""A table of figures, and its files for a spreadsheet and for a paper."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pylatexenc.latexencode import unicode_to_latex

from affetto.spreadsheets import write_csv


class Cell(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    spread: float | None = None
    p: float | None = None
    best: bool = False
    absent: str = "–"  # shown if it has no figure
    published: str = ""
    no_interval: str = ""  # the reason, if `low` and `high` are omitted

    def text(self, form: str) -> str:
        if self.value is None:
            return self.absent if self.p is None else _p(self.p)
        return f"{self.value:{form}}" + (
            f" ± {self.spread:{form.lstrip('+')}}" if self.spread else ""
        )

    def detail(self, form: str) -> str:
        parts = [] if self.low is None else [f"{self.low:{form}} to {self.high:{form}}"]
        if self.no_interval:
            parts.append(f"no interval: {self.no_interval}")
        return ", ".join(
            parts
            + (
                []
                if self.p is None or self.value is None
                else [f"p {'= ' * (self.p >= 0.001)}{_p(self.p)}"]
            )
        )


class Row(NamedTuple):
    label: str
    cells: list[Cell]
    group: str = ""


class Table(NamedTuple):
    name: str  # of its files
    title: str
    columns: list[str]
    forms: list[str]  # of each column's numbers
    rows: list[Row]
    corner: str = "System"
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, name: str, title: str, rows: Mapping[str, Mapping[str, Mapping]], form: str = ".3f"
    ) -> Table:
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        own = [Row(label, [Cell(**row.get(c, {})) for c in columns]) for label, row in rows.items()]
        return cls(name, title, columns, [form] * len(columns), own)

    def write(self, folder: Path) -> None:
        fields = [field for field in Cell._fields if field != "absent"]
        cells = (
            [row.group, row.label, column, *(getattr(cell, field) for field in fields)]
            for row in self.rows
            for column, cell in zip(self.columns, row.cells, strict=True)
        )
        write_csv(folder / f"{self.name}.csv", [["group", "row", "column", *fields], *cells])
        (folder / f"{self.name}.tex").write_text("\n".join(self._latex()) + "\n", encoding="utf-8")

    def _latex(self) -> Iterator[str]:
        yield rf"\begin{{table}}\centering\caption{{{_tex(' '.join([f'{self.title}.', *self.notes]))}}}"
        yield rf"\begin{{tabular}}{{l{'c' * len(self.columns)}}}\toprule"
        yield " & ".join(map(_tex, [self.corner, *self.columns])) + r" \\ \midrule"
        for above, row in zip([Row("", []), *self.rows], self.rows, strict=False):
            if row.group != above.group:
                yield rf"\multicolumn{{{1 + len(self.columns)}}}{{l}}{{\emph{{{_tex(row.group)}}}}} \\"
            # In braces, or a bracket or star would be read as an option of the line break above.
            yield (
                " & ".join(
                    [f"{{{_tex(row.label)}}}", *map(_tex_cell, row.cells, self.forms, strict=True)]
                )
                + r" \\"
            )
        yield r"\bottomrule\end{tabular}\end{table}"


def _tex_cell(cell: Cell, form: str) -> str:
    text, details = (
        _tex(cell.text(form)),
        [cell.detail(form), cell.published and f"paper: {cell.published}"],
    )
    lines = [rf"\textbf{{{text}}}" if cell.best else text]
    lines += [rf"{{\scriptsize {_tex(detail)}}}" for detail in details if detail]
    return r"\shortstack{" + r" \\ ".join(lines) + "}" if len(lines) > 1 else lines[0]


def _tex(text: str) -> str:
    return unicode_to_latex(
        " ".join(text.split()), unknown_char_policy="unihex", unknown_char_warning=False
    )


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
