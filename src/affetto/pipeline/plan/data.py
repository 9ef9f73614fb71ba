"""From sources to what training reads."""

from functools import cached_property
from typing import Any, NamedTuple

from affetto.corpus.settings import CorpusSettings, SplitSettings
from affetto.corpus.transcripts import describe_corrections
from affetto.downloads.catalogue import CORPORA
from affetto.pipeline.job import Job, Raw, Shards, folder_of
from affetto.pipeline.plan.base import BasePlan
from affetto.pipeline.sources import absent_corpus
from affetto.pipeline.stamps import read_stamp
from affetto.places import transcripts_file
from affetto.registry import EMBEDDERS, READERS, VOCODERS

MOST_SHARDS = 64
TAKES = 5  # of a sentence by one speaker, for guessing a size


class Data(NamedTuple):
    """A corpus, ready for training."""

    role: str
    features: Shards
    split: Job
    size: int  # clips, at most

    @property
    def clips(self) -> dict[str, Any]:
        return {"split": self.split, "features": self.features}

    @property
    def shards(self) -> int:
        return len(self.features.jobs)


class DataPlan(BasePlan):
    def _data(self, role: str, settings: CorpusSettings, sizes: SplitSettings | None) -> Data:
        source = self._source(role, settings.name)
        size = source.clips if isinstance(source, Raw) else source.size
        after = self._fetching(role, source) if isinstance(source, Raw) else []
        uses = [READERS.module(settings.name)]
        corpus = self._add("corpus", role, uses, after, size, source=source, settings=settings)
        if settings.name == "own":
            corpus = self._transcribe(source, corpus, settings.transcriber)
        if sample := settings.sample:
            size = min(size, sample.speakers * sample.sentences * TAKES)
        features = self._shards(
            min(max(1, -(-size // self.params.shard_size)), MOST_SHARDS),
            "features",
            role,
            size,
            after=after,
            source=source,
            corpus=corpus,
            mel=self.params.mel,
        )
        written = sizes.lists if sizes else {}
        lists = {part: self.sources.weights("split.lists", name) for part, name in written.items()}
        split = self._add(
            "split",
            role,
            after=[
                job for part, raw in lists.items() for job in self._fetching(f"{part}_list", raw)
            ],
            corpus=corpus,
            features=features,
            sizes=sizes and sizes.model_copy(update={"lists": {}}),
            lists=lists,
            max_left_out=settings.max_left_out,
        )
        return Data(role, features, split, size)

    def _transcribe(self, source: Job | Raw, corpus: Job, model: str) -> Job:
        return self._add(
            "transcribe",
            after=[self._model("transcriber", model)],
            size=corpus.size,
            source=source,
            corpus=corpus,
            model=model,
            corrections=describe_corrections(transcripts_file()),
        )

    def _source(self, role: str, name: str) -> Job | Raw:
        if name == "demo":
            render = self.params.render
            return self._add(
                "render",
                after=[self._model("piper", render.model, render.files)],
                size=render.sentences * render.takes * TAKES,
                settings=render,
                sentences=self.sources.asset("demo_sentences.txt"),
            )
        if folder := self.sources.local_corpus(name):
            return folder
        published = self.sources.published_corpus(name) if CORPORA[name].archives else None
        # After `dvc pull`, the corpus is needed only if what was read from it is stale.
        if stamp := read_stamp(folder_of("corpus", role)):
            read = stamp["inputs"]["arguments"]
            downloaded = published and published.digest == read["source"]
            if read["settings"]["name"] == name and not downloaded:
                return absent_corpus(name, read["source"], stamp["size"])
        return published or self.sources.published_corpus(name)

    @cached_property
    def _main(self) -> Data:
        return self._data("main", self.params.corpus, self.params.split)

    @cached_property
    def _embedder(self) -> dict[str, Any]:
        embedder = self.params.embedder
        return {
            "uses": [EMBEDDERS.module(embedder.name)],
            "after": [self._model("embedder", embedder.model)],
        }

    @cached_property
    def _embed(self) -> Shards:
        main, given = self._main, self._embedder | {"settings": self.params.embedder}
        return self._shards(main.shards, "embed", main.role, main.size, **main.clips, **given)

    @cached_property
    def _anchor(self) -> Job:
        return self._add("anchor", split=self._main.split, embeddings=self._embed)

    @cached_property
    def _vocoder(self) -> Job:
        settings, weights = self.params.vocoder, None
        if settings.weights:
            weights = self.sources.weights("vocoder.weights", settings.weights)
        return self._add(
            "vocoder",
            uses=[VOCODERS.module(settings.name)],
            after=self._fetching("vocoder", weights),
            settings=settings.model_copy(update={"weights": weights and weights.digest}),
            mel=self.params.mel,
            weights=weights,
        )
