"""Where the published corpora and weight files are."""

from typing import NamedTuple


class Remote(NamedTuple):
    url: str
    checksum: str | None = None  # algorithm:hex, if one is published


class PublishedCorpus(NamedTuple):
    folder: str  # what the makers call it
    archives: tuple[Remote, ...] = ()
    clips: int = 0  # in those archives
    gigabytes: float = 0  # of those archives, roughly
    by_hand: str = ""  # how to get one that has no open download


def _arctic(speaker: str, sha256: str) -> Remote:
    url = f"http://festvox.org/cmu_arctic/packed/cmu_us_{speaker}_arctic.tar.bz2"
    return Remote(url, f"sha256:{sha256}")


def _libritts(subset: str, sha256: str) -> Remote:
    return Remote(f"https://www.openslr.org/resources/60/{subset}.tar.gz", f"sha256:{sha256}")


CORPORA = {
    "arctic": PublishedCorpus(
        "cmu_arctic",
        (
            _arctic("bdl", "26b91aaf48b2799b2956792b4632c2f926cd0542f402b5452d5adecb60942904"),
            _arctic("slt", "7c173297916acf3cc7fcab2713be4c60b27312316765a90934651d367226b4ea"),
        ),
        2_264,
        0.3,
    ),
    "esd": PublishedCorpus(
        "Emotion Speech Dataset",
        by_hand="Sign the licence form at https://github.com/HLTSingapore/Emotional-Speech-Data, "
        "then download and unpack it.",
    ),
    "libritts": PublishedCorpus(
        "LibriTTS",
        (
            _libritts(
                "train-clean-100",
                "c5608bf1ef74bb621935382b8399c5cdd51cd3ee47cec51f00f885a64c6c7f6b",
            ),
            _libritts(
                "train-clean-360",
                "ce7cff44dcac46009d18379f37ef36551123a1dc4e5c8e4eb73ae57260de4886",
            ),
        ),
        150_000,
        35,
    ),
    "ljspeech": PublishedCorpus(
        "LJSpeech-1.1",
        (
            Remote(
                "https://data.keithito.com/data/speech/LJSpeech-1.1.tar.bz2",
                "sha256:be1a30453f28eb8dd26af4101ae40cbf2c50413b1bb21936cbcdc6fae3de8aa5",
            ),
        ),
        13_100,
        2.8,
    ),
    "own": PublishedCorpus("own", by_hand="It is your own recordings."),
    "ravdess": PublishedCorpus(
        "Audio_Speech_Actors_01-24",
        (
            Remote(
                "https://zenodo.org/records/1188976/files/Audio_Speech_Actors_01-24.zip",
                "md5:bc696df654c87fed845eb13823edef8a",
            ),
        ),
        1_440,
        0.3,
    ),
    "tess": PublishedCorpus(
        "TESS Toronto emotional speech set data",
        by_hand="Download it from https://doi.org/10.5683/SP2/E8H2MF, and unpack it.",
    ),
    "vctk": PublishedCorpus(
        "VCTK-Corpus-0.92",
        (
            Remote(
                "https://datashare.is.ed.ac.uk/bitstream/handle/10283/3443/VCTK-Corpus-0.92.zip",
                "sha256:f96258be9fdc2cbff6559541aae7ea4f59df3fcaf5cf963aae5ca647357e359c",
            ),
        ),
        44_500,
        12,
    ),
}

_MATCHA = "https://github.com/shivammehta25/Matcha-TTS-checkpoints/releases/download/v1.0"
_MFA = "https://github.com/MontrealCorpusTools/mfa-models/releases/download"
_TACOTRON = (
    "https://raw.githubusercontent.com/NVIDIA/tacotron2/"
    "185cd24e046cc1304b4f8e564734d2498c6e2e6f/filelists"
)
_STYLETTS2 = "https://huggingface.co/yl4579/StyleTTS2-LibriTTS/resolve/main/Models/LibriTTS"
_UTILITIES = (
    "https://raw.githubusercontent.com/yl4579/StyleTTS2/"
    "5cedc71c333f8d8b8551ca59378bdcc7af4c9529/Utils"
)
_ALIGNER = {"styletts2_aligner": Remote(f"{_UTILITIES}/ASR/epoch_00080.pth")}
# By the parameter that may name them.
WEIGHTS: dict[str, dict[str, Remote]] = {
    "kokoro.start": {},
    "matcha.weights": {
        "matcha_ljspeech": Remote(f"{_MATCHA}/matcha_ljspeech.ckpt"),
        "matcha_vctk": Remote(f"{_MATCHA}/matcha_vctk.ckpt"),
    },
    "styletts2.weights": {
        "styletts2_libritts": Remote(
            f"{_STYLETTS2}/epochs_2nd_00020.pth",
            "sha256:1164ffe19a17449d2c722234cecaf2836b35a698fb8ffd42562d2663657dca0a",
        )
    },
    "styletts2.aligner": _ALIGNER,
    "styletts2.pitch_extractor": {"styletts2_pitch": Remote(f"{_UTILITIES}/JDC/bst.t7")},
    "styletts2.bert": {"styletts2_bert": Remote(f"{_UTILITIES}/PLBERT/step_1000000.t7")},
    "align.asr": _ALIGNER,
    "vocoder.weights": {
        "hifigan_ljspeech": Remote(f"{_MATCHA}/generator_v1"),
        "hifigan_universal": Remote(f"{_MATCHA}/g_02500000"),
    },
    "split.lists": {
        "ljspeech_test": Remote(
            f"{_TACOTRON}/ljs_audio_text_test_filelist.txt",
            "sha256:3e63b103aac891dcf8a8f706f9bad6e583626180e371f049951db9ef67a58dde",
        ),
        "ljspeech_validation": Remote(
            f"{_TACOTRON}/ljs_audio_text_val_filelist.txt",
            "sha256:d36c4e1cf9aaaf72a87da670f1414b63da9783f7b0e7fc36877415bd49619064",
        ),
    },
    "align.mfa.model": {
        "english_us_arpa": Remote(
            f"{_MFA}/acoustic-english_us_arpa-v3.0.0/english_us_arpa.zip",
            "sha256:d35ce271ded357d833d2f4b8d1041dc3748b9538567ba13f2c697f4e4126711b",
        )
    },
}
