"""Each corpus as it is published, and as it is after users have saved it again."""

import csv
import io
import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from affetto.cli.main import app
from affetto.corpus.listing import list_clips, recognise
from affetto.corpus.manifest import require_few_losses
from affetto.corpus.selection import sampled, select
from affetto.corpus.settings import CorpusSettings, Sample, SplitSettings
from affetto.corpus.splits import split_clips
from affetto.errors import AffettoError
from affetto.pipeline.corpus_check import check_corpus
from tests.corpora import write_clip


def write(folder, files):
    """None stands for audio."""
    for name, content in files.items():
        if content is None:
            write_clip(folder / name, 2)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def rows(folder):
    return [clip[:4] for clip in list_clips(folder, recognise(folder))[0]]


def reasons(folder):
    return {loss.file.split("/")[-1]: loss.reason for loss in check_corpus(folder).left_out}


def as_csv(table, separator):
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(table)
    return buffer.getvalue()


ESD = [
    ("0017_000001", "The nine, the eggs, I keep.", "Neutral"),
    ("0017_000351", 'Say "déjà vu", I am happy', "Angry"),
    ("0017_001750", "Wake now my merry tads!", "Surprise"),
]
ESD_AUDIO = {f"0017/{label}/{name}.wav": None for name, _, label in ESD}
ESD_ROWS = [(name, "0017", label.lower(), text) for name, text, label in ESD]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb2312", "latin-1"])
@pytest.mark.parametrize(
    "line",
    [
        "{}\t{}\t{}\n",
        "{}\t{}\t{} \t\t\r\n\r\n",
        "{} {} {}\r\n",
        "{}  {}\t\t{}\r",
        "{}\t{}\n",
        "{}\t{}\t{}\tchecked\n",
        "{}\t{}\t{}.\n",
    ],
)
def test_esd_transcripts_give_one_manifest(tmp_path, encoding, line):
    listing = "".join(line.format(*row) for row in ESD).encode(encoding)
    assert rows(write(tmp_path, ESD_AUDIO | {"0017/0017.txt": listing})) == ESD_ROWS


@pytest.mark.parametrize("separator", ",;\t")
def test_an_esd_transcript_that_a_spreadsheet_saved(tmp_path, separator):
    listing = as_csv([("Speaker 17",), ("id", "text", "label"), *ESD], separator)
    assert rows(write(tmp_path, ESD_AUDIO | {"0017/0017.TXT": listing})) == ESD_ROWS


def test_one_chinese_comma_in_a_long_english_transcript(tmp_path):
    lines = [
        f"0017_{n:06}\tThe nine{'，' if n == 351 else ', '}I keep.\tSad" for n in range(1, 1751)
    ]
    files = {"0017/Angry/0017_000351.wav": None, "0017/0017.txt": "\n".join(lines).encode("gb2312")}
    assert rows(write(tmp_path, files)) == [("0017_000351", "0017", "angry", "The nine，I keep.")]


@pytest.fixture
def mixed_esd(tmp_path):
    """Both layouts, a Mandarin speaker, and a take of sentence 1 that lacks a word."""
    files = {
        "0001/Neutral/0001_000001.wav": None,
        "0001/0001.txt": "0001_000001\t你好\t中立\n0001_000002\t好",
    }
    for speaker, subset in (("0011", ""), ("0012", "evaluation/")):
        takes = {n: ("Neutral", f"Sentence {n} here.") for n in (1, 2, 3)}
        takes[1051] = ("Sad", "Sentence here.")
        files |= {
            f"{speaker}/{e}/{subset}{speaker}_{n:06}.wav": None for n, (e, _) in takes.items()
        }
        listing = "".join(f"{speaker}_{n:06}\t{text}\t{e}\n" for n, (e, text) in takes.items())
        files[f"{speaker}/{speaker}.txt"] = listing
    return write(tmp_path / "Emotion Speech Dataset", files).parent


def test_esd_in_both_layouts_splits_by_sentence_number(mixed_esd):
    clips, left_out = select(*list_clips(mixed_esd, "esd"), CorpusSettings(name="esd"))
    assert Counter((c.speaker, c.emotion) for c in clips) == {
        (speaker, emotion): count
        for speaker in ("0011", "0012")
        for emotion, count in (("neutral", 3), ("sad", 1))
    }
    assert left_out[-1][:2] == ("0001", "1 clips that are not in English")
    require_few_losses(left_out, len(clips), 0)
    for seed in range(5):
        parts = split_clips(clips, SplitSettings(test=1, validation=1, judge=0, seed=seed))
        assert len({clip.split for clip in parts if clip.id[-2:] in ("01", "51")}) == 1


def test_a_speaker_is_found_though_yaml_drops_the_zeros_and_a_sample_keeps_whole_sentences(
    mixed_esd,
):
    listed = list_clips(mixed_esd, "esd")
    assert {c.speaker for c in select(*listed, CorpusSettings(speakers=[11]))[0]} == {"0011"}
    chosen = sampled(listed[0], Sample(speakers=1, sentences=1))
    assert [clip.id for clip in chosen] == ["0011_000001", "0011_001051"]


def test_vctk_takes_one_microphone_and_lists_what_lacks_its_other_half(tmp_path):
    audio = ["p225_001_mic1", "p225_001_mic2", "p280_001_mic1", "p315_001_mic1", "s5_001_mic2"]
    files = {f"wav48_silence_trimmed/{name.split('_')[0]}/{name}.flac": None for name in audio}
    files |= {
        f"txt/{s}/{s}_001.txt": "Please call Stella.\n" for s in ("p225", "p280", "p362", "s5")
    }
    clips = list_clips(write(tmp_path, files), recognise(tmp_path))[0]
    assert [(c.id, c.file[-6]) for c in clips] == [
        ("p225_001", "1"),
        ("p280_001", "1"),
        ("s5_001", "2"),
    ]
    assert {clip.text for clip in clips} == {"Please call Stella."}
    assert reasons(tmp_path) == {
        "p315_001_mic1.flac": "no text in p315_001.txt",
        "p362_001.txt": "no audio",
    }


def test_libritts(tmp_path):
    home = "LibriTTS/train-clean-100/19/198/19_198_000000_00000"
    files = {f"{home}0.wav": None, f"{home}1.wav": None, f"{home}0.original.txt": "Ch. 1"}
    write(tmp_path, files | {f"{home}0.normalized.txt": "Chapter one"})
    assert rows(tmp_path) == [("19_198_000000_000000", "19", "neutral", "Chapter one")]
    assert list(reasons(tmp_path)) == ["19_198_000000_000001.wav"]


LJ = [
    ("LJ001-0001", '"Of 1455, he said', '"Of fourteen fifty-five, he said'),
    ("LJ001-0002", "A; b.", "A; b."),
]


@pytest.mark.parametrize(
    "listing",
    [
        "".join("|".join(row) + "\n" for row in LJ),
        "LJ Speech 1.1\r\n\r\nid|text\r\n" + "".join(f"wavs/{n}.wav|{t}|\r\n" for n, _, t in LJ),
        *(
            as_csv([("ID", "Raw", "Normalised"), ("", "", ""), *LJ], s).encode("utf-16")
            for s in ",;\t"
        ),
    ],
)
def test_ljspeech(tmp_path, listing):
    write(tmp_path, {f"wavs/{row[0]}.wav": None for row in LJ} | {"metadata.csv": listing})
    assert rows(tmp_path) == [(name, "lj", "neutral", text) for name, _, text in LJ]
    assert not reasons(tmp_path)


def test_an_ambiguous_line_of_ljspeech_is_named(tmp_path):
    listing = "a,One.\nb,Two.\nc,Three, four.\nd,Five.\nd,Six.\n"
    write(tmp_path, {f"wavs/{name}.wav": None for name in "abcd"} | {"metadata.csv": listing})
    assert reasons(tmp_path) == {
        "c.wav": "its line in metadata.csv has too many columns",
        "d.wav": "it has two texts in metadata.csv",
    }


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "clips", "speakers", "emotions"),
    [
        ("tess", 2000, 2, 5),
        ("ravdess", 1200, 20, 8),
        ("arctic", 2264, 2, 1),
        ("ljspeech", 16, 1, 1),
    ],
)
def test_the_real_corpora_are_recognised_and_read_whole(corpora, name, clips, speakers, emotions):
    assert recognise(corpora / name) == name
    found, left_out = list_clips(corpora / name, name)
    assert (len(found), left_out) == (clips, [])
    assert len({clip.speaker for clip in found}) == speakers
    assert len({clip.emotion for clip in found}) == emotions


def test_check_shows_speakers_emotions_and_losses(tmp_path):
    names = ["03-01-08-02-02-01-07", "03-01-01-01-01-01-07", "03-02-01-01-01-01-07"]
    write(tmp_path / "raw", {f"Actor_07/{name}.wav": None for name in names})
    write(tmp_path / "raw", {"Actor_07/03-01-05-01-01-01-07.wav": "not audio"})
    command = ["check", str(tmp_path / "raw")]
    shown = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [
        [u[key] for key in ("speaker", "emotion", "text", "seconds")] for u in shown["utterances"]
    ] == [
        ["Actor_07", "neutral", "Kids are talking by the door.", 2],
        ["Actor_07", "surprise", "Dogs are sitting by the door.", 2],
    ]
    assert [loss["reason"][:10] for loss in shown["left_out"]] == ["sung", "unreadable"]
    table = [line.split() for line in CliRunner().invoke(app, command).stdout.splitlines()]
    assert ["speaker", "neutral", "surprise", "minutes"] in table
    assert ["Actor_07", "1", "1", "0.1"] in table


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"song.wav": None}, "no audio named as in a known corpus"),
        ({"a/p225_001.wav": None, "b/OAF_dog_sad.wav": None}, "holds tess and vctk"),
        ({"0011/Sad/0011_001051.wav": None}, "no text in 0011.txt"),
    ],
)
def test_a_folder_that_is_no_one_corpus_is_refused(tmp_path, files, message):
    with pytest.raises(AffettoError, match=message):
        check_corpus(write(tmp_path, files))
