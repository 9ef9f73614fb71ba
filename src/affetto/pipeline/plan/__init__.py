"""The experiment as jobs. Each job names all that its step may see, and so all that its key covers."""

from affetto.pipeline.params import Params
from affetto.pipeline.plan.report import ReportPlan
from affetto.pipeline.sources import Sources
from affetto.pipeline.workspace import read_params, read_site


class Plan(ReportPlan):
    def __init__(self, params: Params, sources: Sources) -> None:
        super().__init__(params.expanded(), sources)
        self._evaluate({name: self._voice(name) for name in self.params.systems})
        self.clips = sum(job.size for job in self.jobs.values() if job.step == "features")

    @classmethod
    def active(cls, trusting: bool = False) -> Plan:
        return cls(read_params(), Sources(read_site(), trusting))
