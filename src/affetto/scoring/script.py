"""What every system is asked to say."""

from collections.abc import Sequence

from affetto.corpus.manifest import NEUTRAL, Utterance, require_neutral, sentence_key
from affetto.corpus.splits import references
from affetto.errors import AffettoError
from affetto.scoring.clips import FREE, TEST, Spoken


def held_out_script(corpus: Sequence[Utterance], neutral: bool = False) -> list[Spoken]:
    """The test split's emotional clips; or all of it, if asked or if the corpus is only neutral."""
    emotions = scripted_emotions(corpus) + [NEUTRAL] * neutral
    clips = [clip for clip in corpus if clip.split == "test" and clip.emotion in emotions]
    if not clips:
        raise AffettoError("The test split has no emotional clips. Raise split.test.")
    return [Spoken(c.id, TEST, 1.0, c.speaker, c.emotion, c.text, c.sentence) for c in clips]


def prompts(
    corpus: Sequence[Utterance], script: Sequence[Spoken]
) -> list[tuple[Utterance, Utterance]]:
    """For each clip, two others by its speaker: its reference, or else a training clip of its emotion
    if there is one; and a neutral one."""
    named, paired = {clip.id: clip for clip in corpus}, references(corpus)
    trained = [clip for clip in reversed(corpus) if clip.split == "train"]
    first = {(clip.speaker, clip.emotion): clip for clip in trained}
    require_neutral(trained, {clip.speaker for clip in script})
    return [
        (named[paired[c.id]] if paired else first.get((c.speaker, c.emotion), plain), plain)
        for c in script
        for plain in [first[c.speaker, NEUTRAL]]
    ]


def free_script(corpus: Sequence[Utterance], sentences: Sequence[str]) -> list[Spoken]:
    """Each sentence once, with the emotions and the speakers taking turns."""
    emotions, speakers = scripted_emotions(corpus), tested_speakers(corpus)
    script = []
    for number, text in enumerate(sentences):
        turn, emotion = divmod(number, len(emotions))
        name, speaker = f"free_{number + 1:02}", speakers[turn % len(speakers)]
        script.append(Spoken(name, FREE, 1.0, speaker, emotions[emotion], text, sentence_key(text)))
    return script


def scripted_emotions(corpus: Sequence[Utterance]) -> list[str]:
    return sorted({clip.emotion for clip in corpus if clip.split == "train"} - {NEUTRAL}) or [
        NEUTRAL
    ]


def tested_speakers(corpus: Sequence[Utterance]) -> list[str]:
    return sorted({clip.speaker for clip in corpus if clip.split == "test"})
