"""Malformed tables and text encodings, through the shared readers and through `affetto say`."""

import json

import pytest
from typer.testing import CliRunner

from affetto.cli.main import app
from affetto.corpus.folders import decoded
from affetto.corpus.tables import read_table
from affetto.errors import AffettoError
from affetto.voice.pronunciations import read_lexicon


def write_table(directory, content):
    path = directory / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def run_say(voice_directory, *arguments):
    return CliRunner().invoke(app, ["say", "--voice", str(voice_directory), *map(str, arguments)])


@pytest.mark.parametrize(
    "content",
    [
        "file,text,notes\none,Fine.,ok\ntwo,Yes, of course.\n",
        "file,text,notes\none,Fine.,ok\ntwo,Yes, of course\n",
        "file;text;notes\none;Fine.;ok\ntwo;Go on; I will wait.\n",
        "file, text, notes\none, Fine., ok\ntwo, Yes, of course.\n",
        "file,text,,\none,Fine.,,\ntwo,Yes, of course.,\n",
        "file,text,notes\none,Fine.,\ntwo,Yes,of course.,\n",
        "file,text,notes\none,Fine.\ntwo,It costs 2,500 coins.\n",
        "file,cue,text,notes\none,calm,Fine.\ntwo,calm, slow,Sit down.\n",
        "file,text,emotion,notes\none,Fine.\ntwo,Oh.,happy:0.5,sad:0.5\n",
        'file,text\none,Fine.\ntwo,"Sit down.\nthree,Stand up.\nfour,Leave."\n',
        'text,file\nFine.,one\n"Sit down.,two\nLeave.",three\n',
        'file\ttext\none\tFine.\ntwo\t"Sit down.\nthree\tLeave."\n',
        'file, text\none, Fine.\ntwo, "Sit down.\nthree, Leave."\n',
    ],
)
def test_say_names_a_misquoted_row_and_writes_nothing(voice_folder, tmp_path, content):
    result = run_say(
        voice_folder, "--table", write_table(tmp_path, content), "-o", tmp_path / "out"
    )
    assert isinstance(result.exception, AffettoError)
    assert "Row 3" in str(result.exception)
    assert "quotation mark" in str(result.exception)
    assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize(
    "rows", ["SQL,ess, cue, ell\n", "SQL,ess cue, ell\n", 'SQL,"sequel\nGIF,jif"\n']
)
def test_misquoted_pronunciation_is_refused(tmp_path, rows):
    with pytest.raises(AffettoError, match="Row 2"):
        read_lexicon(write_table(tmp_path, "word,say,notes\n" + rows))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            'a,"Dear Ann,\nWell, it costs 1,000.\n\nYes,",x\n',
            "Dear Ann, Well, it costs 1,000. Yes,",
        ),
        ('a,"Yes, of course."\n', "Yes, of course."),
        ('a,"Yes", said softly.\n', "Yes"),
        ("a,Halt\nb,Go.,x\n", "Halt"),
        ("a,Halt,Said loudly.\n", "Halt"),
        ("a,Halt,x,,,\n", "Halt"),
        ("a, Halt, x\n", "Halt"),
        ("a, Halt.,x\n", "Halt."),
        ("a,Halt., x\n", "Halt."),
        ("a , Halt , Said loudly.\n", "Halt"),
        ('a,He is 6" tall.\n', 'He is 6" tall.'),
        ('"a","Halt","one,two\nthree,four"\n', "Halt"),
    ],
)
def test_unambiguous_row_is_accepted(tmp_path, rows, expected):
    parsed = read_table(write_table(tmp_path, "file,text,notes\n" + rows), ["text"])
    assert parsed[0].cells["text"] == expected
    assert not any(row.surplus for row in parsed)


MISENCODED = {
    "utf8_with_stray_byte": "We’re at the ".encode() + "café.".encode("cp1252"),
    "mac_roman_quotes": "She’s “here”.".encode("mac_roman"),
    "mac_roman_accent": "A café.".encode("mac_roman"),
    "gb2312": "Yes，go.".encode("gb2312"),
    "utf16_without_bom": "Go on.".encode("utf-16-le"),
}


@pytest.mark.parametrize("name", MISENCODED)
@pytest.mark.parametrize("option", ["--file", "--table"])
def test_say_refuses_misencoded_text(voice_folder, tmp_path, name, option):
    prefix = b"file,text\na," if option == "--table" else b""
    source = write_table(tmp_path, prefix + MISENCODED[name])
    result = run_say(voice_folder, option, source, "-o", tmp_path / "out.wav")
    assert isinstance(result.exception, AffettoError)
    assert "Save it as UTF-8" in str(result.exception)
    assert not (tmp_path / "out.wav").exists()


def test_say_reads_windows_1252_that_is_also_valid_gb2312(voice_folder, tmp_path):
    source = write_table(tmp_path, "Assunção left.".encode("cp1252"))
    timings = tmp_path / "words.json"
    run_say(voice_folder, "--file", source, "-o", tmp_path / "out.wav", "--timings", timings)
    assert [word["word"] for word in json.loads(timings.read_text())] == ["Assunção", "left."]


def test_say_keeps_paragraphs_with_carriage_returns(voice_folder, tmp_path):
    for name, newline in {"lf": "\n", "cr": "\r"}.items():
        source = write_table(tmp_path, f"Go.{newline * 2}Stop.")
        run_say(voice_folder, "--file", source, "-o", tmp_path / f"{name}.wav")
    assert (tmp_path / "cr.wav").read_bytes() == (tmp_path / "lf.wav").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_supported_encodings_round_trip(encoding):
    text = "“CAFÉ” – Zoë’s £5… ¡Olé! ÑANDÚ, SÃO, Óscar, Ångström, 20°C, 6×7, ½\n"
    assert decoded(text.replace("\n", "\r\n").encode(encoding)) == text
    assert decoded("".encode(encoding)) == ""
