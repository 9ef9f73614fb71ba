"""From Matcha-TTS's weights to a backbone with the corpus's speakers."""

from functools import cached_property

from affetto.corpus.settings import CorpusSettings
from affetto.pipeline.digests import file_digest
from affetto.pipeline.input_files import TEXTGRIDS
from affetto.pipeline.job import Job, Raw, Shards
from affetto.pipeline.plan.base import clips_seen
from affetto.pipeline.plan.data import Data, DataPlan
from affetto.pipeline.wanted import ENVIRONMENTS, Wanted
from affetto.places import from_home


class MatchaPlan(DataPlan):
    @cached_property
    def _backbone(self) -> Job:
        params, written = self.params, self.params.matcha.weights
        if written is None:
            pretrain = self._main.clips | {
                "alignment": None if params.align.name == "mas" else self._alignment,
                "settings": params.matcha.pretrain,
                "precision": params.precision,
            }
            size = clips_seen(params.matcha.pretrain)
            return self._add("backbone", size=size, mel=params.mel, pretrain=pretrain)
        if written == "starter":
            weights = self.sources.asset("starter.safetensors")
        else:
            weights = self.sources.weights("matcha.weights", written)
        return self._add(
            "backbone",
            after=self._fetching("backbone", weights),
            mel=params.mel,
            weights=weights,
            published=written if weights.wanted else "",
        )

    def _mas(self, data: Data) -> Shards:
        return self._shards(
            data.shards,
            "align",
            data.role,
            data.size,
            **data.clips,
            backbone=self._backbone,
            settings=self.params.align.mas,
            own_speakers=data.role == "replay",
        )

    @cached_property
    def _mfa(self) -> Job:
        settings, program, model = self.params.align.mfa, Wanted(kind="mfa"), None
        if settings.model:
            model = self.sources.weights("align.mfa.model", settings.model)
        return self._add(
            "mfa",
            after=[self._download("mfa", program), *self._fetching("acoustic", model)],
            size=self._main.size,
            **self._main.clips,
            environment=Raw(file_digest(ENVIRONMENTS["mfa"]), program.fetch),
            model=model,
            recipe=None if model else settings.recipe,
        )

    @cached_property
    def _asr(self) -> Shards:
        main, weights = self._main, self.sources.weights("align.asr", self.params.align.asr)
        return self._shards(
            main.shards,
            "align",
            main.role,
            main.size,
            after=self._fetching("aligner", weights),
            body="styletts2.align",
            **main.clips,
            weights=weights,
            mel=self.params.mel,
            max_left_out=self.params.corpus.max_left_out,
        )

    @cached_property
    def _alignment(self) -> Job | Shards:
        settings = self.params.align
        if settings.name == "mas":
            return self._mas(self._main)
        if settings.name == "asr":
            return self._asr
        given = settings.textgrids
        return self._add(
            "durations",
            size=self._main.size,
            **self._main.clips,
            textgrids=self.sources.folder(from_home(given), "Correct align.textgrids.", TEXTGRIDS)
            if given
            else self._mfa,
            mel=self.params.mel,
            max_left_out=self.params.corpus.max_left_out,
        )

    @cached_property
    def _adapt(self) -> Job:
        settings, main, replay = self.params.matcha.adapt, self.params.corpus, None
        if settings.replay:
            corpus = CorpusSettings(
                name=settings.replay,
                speakers=settings.replay_speakers,
                sample=main.sample,
                max_left_out=main.max_left_out,
            )
            data = self._data("replay", corpus, None)
            # Always by MAS, which is how the backbone learnt these speakers.
            replay = data.clips | {"alignment": self._mas(data)}
        return self._add(
            "adapt",
            size=clips_seen(settings),
            **self._main.clips,
            alignment=self._alignment,
            precision=self.params.precision,
            backbone=self._backbone,
            replay=replay,
            settings=settings,
        )
