"""What each form of output must do: save a plan, and open what it saved for an audit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from schemalint.model.finding import Severity
from schemalint.model.report import HiddenFinding
from schemalint.project import Project, load_project
from schemalint.repair.layout import Form, Layout
from schemalint.repair.plan import Plan
from schemalint.repair.shaping import lay_out
from schemalint.repair.writers import config


class Output(ABC):
    form: Form

    def __init__(self, project: Project, folder: Path, seed: int) -> None:
        self.project, self.source, self.folder, self.seed = project, project.source, folder, seed
        self.tasks = project.tasks  # all that the output serves
        self.files: list[Path] = []
        self.notes: list[str] = []
        self.config = folder / config.FILE_NAME

    def write(self, plan: Plan, excused: Sequence[HiddenFinding]) -> Layout:
        layout = lay_out(plan, self.source.schema, self.tasks, self.form)
        earlier, self.files = self.files, self._write(layout, excused)
        for outdated in set(earlier) - set(self.files):
            outdated.unlink()
        return layout

    def open(self) -> Project:
        """What was last written, read as a user would read it."""
        return load_project((), {"config": self.config, "tasks": self._repaired()})

    def close(self) -> None:  # noqa: B027  most hold nothing open
        pass

    @abstractmethod
    def _write(self, layout: Layout, excused: Sequence[HiddenFinding]) -> list[Path]: ...

    def _repaired(self) -> list[str]:
        return [task.name for task in self.project.tasks]

    def _top(self, sources: Sequence[str]) -> config.Values:
        triage = self.project.config.triage
        return {
            "sources": sources,
            "select": triage.select,
            "ignore": triage.ignore,
            "fail_on": None if triage.fail_on == Severity.WARNING else str(triage.fail_on),
        }

    def _save(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name
