"""A repaired copy of data files or frames, or of a RelBench folder."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from schemalint.errors import SourceError
from schemalint.model.report import HiddenFinding
from schemalint.model.task import TableLabel
from schemalint.pipeline.fix.output import Output
from schemalint.project import Project
from schemalint.repair.layout import Form, Layout
from schemalint.repair.shaping import lay_out
from schemalint.repair.writers import config, views
from schemalint.repair.writers.relbench import write_dataset
from schemalint.repair.writers.tables import TableWriter
from schemalint.sources.files import table_name


class FilesOutput(Output):
    form = Form.FILES

    def __init__(self, project: Project, folder: Path, seed: int) -> None:
        super().__init__(project, folder, seed)
        for task in self.tasks:
            if isinstance(task.label, TableLabel) and task.label.sql is None:
                raise SourceError(
                    f"The labels of task {task.name} exist only in memory, so no copy can name "
                    "them. Save the data set as a RelBench folder, and fix that."
                )
        self._scratch = TemporaryDirectory(prefix="schemalint-")
        files = self.source.files | self._saved_frames()
        if odd := next((name for name in files if table_name(Path(f"{name}.csv")) != name), None):
            raise SourceError(f"The table {odd} cannot name a file. Rename it.")
        self._tables = TableWriter(files, project.config.files, folder, seed)
        # Where DDL came with the rows, its database gets views too.
        self._has_ddl = self.source.undeclared_rows is None and not self.source.complete

    def close(self) -> None:
        self._tables.engine.close()
        self._scratch.cleanup()

    def _write(self, layout: Layout, excused: Sequence[HiddenFinding]) -> list[Path]:
        home = self.folder / "data" if self._has_ddl else self.folder
        self._tables.read(self._tables.needed(layout))
        written = {n: self._tables.write(shape, layout, home) for n, shape in layout.shapes.items()}
        csv = {name: settings for name, (_, settings) in written.items() if settings}
        top = self._top(["data" if self._has_ddl else "."])
        text = config.config_text(layout, self.project.config, top, csv=csv, excused=excused)
        files = [*(path for path, _ in written.values()), self._save(config.FILE_NAME, text)]
        aside = {path: lines for path, lines in self._tables.set_aside.items() if path in files}
        self.notes = [
            f"The lines that fit no row of {path.name} are in {lines.name}, unrepaired."
            for path, lines in aside.items()
        ]
        files += aside.values()
        if self._has_ddl:
            shown = lay_out(layout.plan, layout.source, self.tasks, Form.VIEWS)
            script = views.views_script(shown, views.view_queries(shown, self.seed))
            files.append(self._save(views.FILE_NAME, script))
        return files

    def _saved_frames(self) -> dict[str, list[Path]]:
        from pyarrow import parquet

        files = {}
        for place, (name, frame) in enumerate(self.source.frames.items()):
            files[name] = [Path(self._scratch.name, f"{place}.parquet")]
            parquet.write_table(frame, files[name][0])
        return files


class DatasetOutput(Output):
    form = Form.DATASET

    def __init__(self, project: Project, folder: Path, seed: int) -> None:
        super().__init__(project, folder, seed)
        shipped = [task for task in project.all_tasks if task.name in self.source.task_folders]
        self.tasks = list({task.name: task for task in (*shipped, *project.tasks)}.values())
        if others := [task.name for task in shipped if task.name not in self._repaired()]:
            self.notes.append(f"Copied, and not repaired: {', '.join(others)}.")
        self._tables = TableWriter(self.source.files, None, folder, seed)
        self._tables.read(self.source.files)  # a label query may read any

    def close(self) -> None:
        self._tables.engine.close()

    def _write(self, layout: Layout, excused: Sequence[HiddenFinding]) -> list[Path]:
        files = write_dataset(self.source, layout, self._tables, self.folder, self.seed)
        text = config.config_text(
            layout,
            self.project.config,
            self._top(["."]),
            shipped=self.source.tasks,
            excused=excused,
        )
        return [*files, self._save(config.FILE_NAME, text)]
