from collections import Counter

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from affetto.audio.waveform import Speech, read_audio
from affetto.corpus.listing import list_clips, recognise
from affetto.corpus.manifest import Utterance
from affetto.corpus.settings import CorpusSettings, SplitSettings
from affetto.corpus.splits import split_clips
from affetto.errors import AffettoError
from affetto.pipeline.corpus_check import check_corpus
from affetto.pipeline.steps import corpus
from tests.workspaces import run_step

CLEAN = 'file,text,emotion\na.wav,"Well, café time.",neutral\nsub/b.wav,Go on.,Glad\n'
READ = [("a.wav", "neutral", "Well, café time."), ("sub/b.wav", "glad", "Go on.")]
TONE = (0.3 * np.sin(np.arange(8000) / 9) * np.hanning(8000)).astype("float32")


def record(folder, table=None, files=("a.wav", "sub/b.wav"), encoding="utf-8"):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / file, TONE, 16_000)
    if table:
        (folder / "metadata.csv").write_bytes(table.encode(encoding))
    return folder


def listed(folder):
    assert recognise(folder) == "own"
    clips, left_out = list_clips(folder, "own")
    return [(c.file, c.emotion, c.text) for c in clips], [loss.reason for loss in left_out]


@pytest.mark.parametrize(
    ("table", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "cp1252"),
        (
            "sep=;\nFile;Text;Emotion;\na.wav;Well, café time.;Neutral;\n;;;\nsub\\b.wav;Go on.;GLAD ;\n",
            "cp1252",
        ),
        ("emotion\tfile\ttext\nneutral\tA.WAV\tWell, café time.\nglad\tb\tGo on.", "utf-16"),
        (
            "Table 1\n\n"
            + CLEAN.replace("sub/", "./sub/").replace(",", ", ").replace("  ", " ")
            + "\n\n",
            "utf-8",
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_corpus(tmp_path, table, encoding):
    assert listed(record(tmp_path, table, encoding=encoding)) == (READ, [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c.wav,Gone.,glad", "c.wav: row 4 of metadata.csv names no audio file"),
        ("../outside.wav,Out.,glad", "row 4 of metadata.csv names no audio file"),
        ("A.wav,Again.,glad", "row 4 of metadata.csv repeats row 2"),
        ("d.wav,One, two.,glad", "row 4 of metadata.csv has more cells"),
        ("d.wav,Words.,", "row 4 of metadata.csv has no emotion"),
        ('d.wav,"Go" he said.,glad', "Row 4 of metadata.csv has a stray quotation mark"),
    ],
)
def test_a_faulty_row_stops_the_run_by_its_number(tmp_path, row, message):
    source = record(
        tmp_path / "own", CLEAN + row, ["a.wav", "sub/b.wav", "d.wav", "../outside.wav"]
    )
    with pytest.raises(AffettoError, match=message):
        run_step(
            corpus,
            tmp_path / "out",
            source=source,
            settings=CorpusSettings(name="own", max_left_out=0),
        )


def test_a_corpus_with_no_neutral_speech_is_named(tmp_path):
    source = record(tmp_path / "own", files=["calm/a.wav", "glad/b.wav"])
    assert "me has no neutral clips" in check_corpus(source).as_text()
    with pytest.raises(AffettoError, match=r"(?s)no neutral.*calm: such as calm/a.wav"):
        run_step(corpus, tmp_path / "out", source=source, settings=CorpusSettings(name="own"))


def test_text_under_another_heading_is_not_passed_over(tmp_path):
    with pytest.raises(AffettoError, match="no column called text, but has transcript"):
        listed(record(tmp_path, CLEAN.replace("text", "transcript")))


def test_folders_name_emotions_and_a_text_may_lie_beside_its_clip(tmp_path):
    record(tmp_path, files=["Neutral/1.wav", "Très gai/1.flac"])
    (tmp_path / "Neutral/1.txt").write_text("Hello\nthere.\n")
    assert listed(tmp_path)[0] == [
        ("Neutral/1.wav", "neutral", "Hello there."),
        ("Très gai/1.flac", "très gai", ""),
    ]
    assert not any("/" in clip.id for clip in list_clips(tmp_path, "own")[0])


def test_check_names_each_poor_or_unusable_clip(tmp_path):
    record(tmp_path, files=["neutral/good.wav"])
    noise = np.random.default_rng(0).normal(0, 0.05, len(TONE))
    poor = {"loud": (9 * TONE).clip(-1, 1), "hiss": TONE + noise, "silent": 0 * TONE}
    for name, audio in poor.items():
        soundfile.write(tmp_path / f"neutral/{name}.wav", audio, 16_000)
    soundfile.write(tmp_path / "neutral/hour.flac", np.zeros(3600 * 200), 200)
    shown = check_corpus(tmp_path).as_text()
    for line in (
        "loud.wav is clipped",
        "hiss.wav is noisy",
        "silent.wav: silent",
        "hour.flac: 3600.0 s long",
        "only 3 neutral",
    ):
        assert line in shown
    assert "good.wav" not in shown


@pytest.mark.parametrize(("suffix", "codec"), [(".m4a", "aac"), (".webm", "libopus")])
def test_what_phones_and_browsers_record_is_read(tmp_path, suffix, codec):
    with av.open(path := tmp_path / f"clip{suffix}", "w") as file:
        stream = file.add_stream(codec, 48_000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.tile(TONE, (2, 6)), "fltp", "stereo")
        frame.sample_rate = 48_000
        file.mux([*stream.encode(frame), *stream.encode()])
    speech = read_audio(path)
    assert speech.seconds == pytest.approx(1, abs=0.03)
    assert speech.audio.std() == pytest.approx(TONE.std(), rel=0.1)
    with pytest.raises(AffettoError, match="over 0.5 s"):
        read_audio(path, longest=0.5)
    path.write_text("#EXTM3U\n#EXTINF:1,\nother.wav\n")
    with pytest.raises(AffettoError, match="unreadable audio"):
        read_audio(path)


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".ogg", ".mp3"])
def test_speech_is_tagged_as_synthetic(tmp_path, suffix):
    Speech(TONE, 24_000).save(path := tmp_path / f"said{suffix}")
    with soundfile.SoundFile(path) as sound:
        assert "Synthetic speech" in sound.comment


@given(st.lists(st.integers(4, 50), min_size=2, max_size=5), st.booleans())
def test_a_corpus_of_any_size_keeps_most_for_training_and_shares_no_sentence(counts, same_words):
    emotions = dict(zip(["neutral", *"abcd"], counts, strict=False))
    said = [
        (e, n, f"{n}" if same_words else f"{e} {n}")
        for e, count in emotions.items()
        for n in range(count)
    ]
    clips = [Utterance(f"{e}{n}", "me", e, text, text, "") for e, n, text in said]
    split = split_clips(clips, SplitSettings(by="emotion", test=8, validation=4, judge=30))
    parts = Counter((clip.emotion, clip.split) for clip in split)
    assert all(parts[emotion, "train"] >= count / 2 for emotion, count in emotions.items())
    assert parts["neutral", "validation"]
    assert any(parts[emotion, "test"] for emotion in "abcd")
    assert any(part == "judge" for _, part in parts) == (min(counts) >= 32)
    assert len({(clip.text, clip.split) for clip in split}) == len({clip.text for clip in split})


def test_test_speakers_give_the_systems_only_their_neutral_clips():
    clips = [Utterance(s + e, s, e, "Hi.", "hi", "") for s in "xyz" for e in ("neutral", "sad")]
    sizes = SplitSettings(by="speaker", speakers={"validation": ["y"], "test": ["z"]})
    parts = [clip.split for clip in split_clips(clips, sizes)]
    assert parts == ["train", "train", "validation", "validation", "train", "test"]
    with pytest.raises(AffettoError, match="split.speakers entry"):
        split_clips(clips[:4], sizes)
