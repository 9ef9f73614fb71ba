"""A table of lines, each spoken into a file of its own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from hashlib import sha256 as hashed
from itertools import batched, groupby
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any, NamedTuple

from affetto.audio.writing import open_encoder, require_audio_suffix
from affetto.corpus.tables import read_table
from affetto.errors import AffettoError
from affetto.files import atomic, sha256
from affetto.overwriting import check_replaceable
from affetto.progress import progress
from affetto.text.lexicon import folded
from affetto.text.markup import Ssml
from affetto.voice.files import list_voice_files
from affetto.voice.line_record import LineRecord

if TYPE_CHECKING:  # outputs are checked before torch is imported
    from affetto.voice.joining import Performance
    from affetto.voice.performing import Request
    from affetto.voice.voice import Voice

FILE_COLUMNS = "file", "file name", "filename", "file_name"
NUMBERS = {"strength": float, "intensity": float, "rate": float, "seed": int}
COLUMNS = "text", "speaker", "emotion", *NUMBERS
ROWS_AT_ONCE = 16
FAULTS_SHOWN = 20


class LineCounts(NamedTuple):
    synthesized: int
    up_to_date: int


class DialogueTable:
    """A table whose output files may all be written, by the overwrite rule.

    Args:
        path: The table.
        output_directory: Where its lines and their record are written.
        inputs: The other files that the command reads, which no line may replace.
        overwrite: Whether to replace files that Affetto did not write, or that have changed since.
    """

    def __init__(
        self,
        path: Path,
        output_directory: Path,
        *,
        inputs: Iterable[Path] = (),
        overwrite: bool = False,
    ) -> None:
        self._path = path
        self._directory = output_directory
        self._overwrite = overwrite
        self._rows = read_table(path, ["text"])
        if not self._rows:
            raise AffettoError(f"{path.name} has no lines below its header.")
        columns = self._rows[0].cells
        if not (file_column := next((name for name in FILE_COLUMNS if name in columns), None)):
            raise AffettoError(
                f"{path.name} has no column called file. Add one, with a name for each line."
            )
        if output_directory.exists() and not output_directory.is_dir():
            raise AffettoError(f"{output_directory} is a file. For a table, -o names a directory.")
        self._file_column = file_column
        self.unread_columns = [name for name in columns if name not in ("", file_column, *COLUMNS)]
        self._record = LineRecord(output_directory)
        names = []
        for row in self._rows:
            with suppress(AffettoError):  # reported later, with the row errors that need the voice
                names.append(_file(row.cells[file_column], output_directory))
        self._check_replaceable(names, [path, *inputs])

    def synthesize(self, voice: Voice, defaults: Mapping[str, Any], *, ssml: bool) -> LineCounts:
        """Write each line that is missing, or whose row, voice or pronunciations have changed."""
        requests = self._build_requests(voice, defaults, ssml=ssml)
        voice_hashes = [sha256(path) for path in list_voice_files(voice.folder)]
        keys = {
            name: hashed(repr([voice_hashes, request.key, request.passages]).encode()).hexdigest()
            for name, request in requests.items()
        }
        stale_names = [name for name in requests if self._record.get_key(name) != keys[name]]
        batches = list(batched(stale_names, ROWS_AT_ONCE, strict=False))
        try:
            for batch in progress(batches, "Speaking batches"):
                self._write_batch(voice, {name: requests[name] for name in batch}, keys)
        finally:
            with suppress(OSError):  # on a full disk the journal stays, and the next run reads it
                self._record.merge_journal()
        return LineCounts(len(stale_names), len(requests) - len(stale_names))

    def _write_batch(
        self, voice: Voice, requests: Mapping[str, Request], keys: Mapping[str, str]
    ) -> None:
        from affetto.voice.performing import perform

        names_by_request = defaultdict(list)  # equal requests are synthesized once
        for name, request in requests.items():
            names_by_request[request.key].append(name)
        distinct = [requests[names[0]] for names in names_by_request.values()]
        for request_key, pairs in groupby(perform(voice.backend, distinct), lambda p: p[0].key):
            file_keys = {name: keys[name] for name in names_by_request[request_key]}
            self._write_files(file_keys, (chunk for _, chunk in pairs), voice.sample_rate)

    def _write_files(
        self, keys: Mapping[str, str], chunks: Iterable[Performance], sample_rate: int
    ) -> None:
        """Encode `chunks` into each file that `keys` names, and record it before it is renamed."""
        with ExitStack() as renames:
            paths = {name: renames.enter_context(atomic(self._directory / name)) for name in keys}
            with ExitStack() as encoders:
                writers = [
                    encoders.enter_context(open_encoder(path, sample_rate))
                    for path in paths.values()
                ]
                for chunk in chunks:
                    for write in writers:
                        write(chunk.audio)
            self._check_replaceable(list(keys))  # a file may have been edited during a long run
            for name, path in paths.items():
                self._record.add_entry(name, keys[name], sha256(path))

    def _check_replaceable(self, names: Sequence[str], inputs: Iterable[Path] = ()) -> None:
        check_replaceable(
            [self._directory / name for name in names],
            inputs=inputs,
            overwrite=self._overwrite,
            is_unchanged=self._record.is_unchanged,
        )

    def _build_requests(
        self, voice: Voice, defaults: Mapping[str, Any], *, ssml: bool
    ) -> dict[str, Request]:
        """Return a request for each file name, or raise one error that lists the invalid rows."""
        requests = {}
        first_rows: dict[str, int] = {}
        errors = []
        for number, cells, surplus in self._rows:
            try:
                if surplus:
                    raise AffettoError(
                        "It has more cells than the header. Put its text in quotation marks."
                    )
                name = _file(cells[self._file_column], self._directory)
                if (first_row := first_rows.setdefault(folded(name), number)) != number:
                    raise AffettoError(f"Row {first_row} has the same file, {name}.")
                text = Ssml(cells["text"]) if ssml else cells["text"]
                requests[name] = voice.request(text, **_options(cells, defaults))
            except AffettoError as error:
                errors.append(f"\n  Row {number}: {error}")
        if errors:
            raise AffettoError(
                f"Nothing was spoken, since {self._path.name} has faults in {len(errors)} of its rows."
                + "".join(errors[:FAULTS_SHOWN])
            )
        return requests


def _options(cells: Mapping[str, str], defaults: Mapping[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {
        name: cells[name] for name in ("speaker", "emotion", *NUMBERS) if cells.get(name)
    }
    for name in own.keys() & NUMBERS.keys():
        written = own[name].replace(",", ".")
        if name == "seed":
            written = written.removesuffix(".0")  # as pandas writes a column with empty cells
        try:
            own[name] = NUMBERS[name](written)
        except ValueError as error:
            raise AffettoError(f"The {name} is '{own[name]}'. Give a plain number.") from error
    dial = (
        dict.fromkeys(["strength", "intensity"]) if own.keys() & {"strength", "intensity"} else {}
    )
    return {**defaults, **dial, **own}


def _file(written: str, folder: Path) -> str:
    path = PureWindowsPath(written)  # which takes either slash, and knows drives
    odd = (
        path.anchor
        or not written.isprintable()
        or any(part.startswith(".") or len(part.encode()) > 200 for part in path.parts)
    )
    if (
        not path.parts
        or odd
        or not (folder / path.as_posix()).resolve().is_relative_to(folder.resolve())
    ):
        raise AffettoError(f"The file is {written!r}. Give a plain name within the output folder.")
    name = path.as_posix() + ".wav" * (
        not path.suffix[1:].isalpha() and path.suffix.lower() != ".mp3"
    )
    require_audio_suffix(Path(name))
    return name
