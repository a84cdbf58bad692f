"""What `stress` returns."""

from typing import TYPE_CHECKING

from schemalint.api.views import Result, saved
from schemalint.model import study
from schemalint.project import FilePath
from schemalint.reports.text import counted, listed

if TYPE_CHECKING:
    from schemalint.reports.frames import Records


class Study(Result, study.Study):
    """What planted leakers did to each model. `print` gives the whole study."""

    def to_json(self, path: FilePath | None = None) -> str:
        """As `--format json`; also written to `path`, if given."""
        from schemalint.reports.stress.json import study_json

        return saved(study_json(self), path, self.sources)

    def to_csv(self, path: FilePath | None = None) -> str:
        """As `--format csv`, a row for every figure; also written to `path`, if given."""
        from schemalint.reports.stress.csv import study_csv

        return saved(study_csv(self), path, self.sources)

    def to_html(self, path: FilePath | None = None) -> str:
        """As `--format html`; also written to `path`, if given."""
        from schemalint.reports.html import study_html

        return saved(study_html(self), path, self.sources)

    def __str__(self) -> str:
        from schemalint.reports.page import Page
        from schemalint.reports.stress.full import render_study

        return render_study(self, Page()).rstrip("\n")

    def _repr_html_(self) -> str:
        from schemalint.reports.html import study_fragment

        return study_fragment(self)

    def _brief(self) -> str:
        conditions = {name for task in self.tasks for name in task.conditions}
        sizes = {"task": self.tasks, "condition": conditions, "model": self.models}
        return listed(counted(len(items), noun) for noun, items in sizes.items())

    def _records(self) -> "Records":
        from schemalint.reports.frames import effect_records

        return effect_records(self)
