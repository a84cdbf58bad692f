"""Point-in-time views for a database, or for the DDL or the models that describe one."""

from collections.abc import Sequence
from pathlib import Path

from schemalint.config.locations import portable_spec
from schemalint.engines.engine import Engine
from schemalint.model.report import HiddenFinding
from schemalint.pipeline.fix.output import Output
from schemalint.project import Project, project_of
from schemalint.repair.layout import Form, Layout
from schemalint.repair.writers import config, views
from schemalint.sources import STANDARD_INPUT, names_models, read_sources
from schemalint.sources.dbt import find_artifacts
from schemalint.sources.source import Source

_VARIABLE = "DATABASE_URL"


class ViewsOutput(Output):
    form = Form.VIEWS

    def __init__(
        self, project: Project, folder: Path, seed: int, engine: Engine | None, final: Path
    ) -> None:
        """`folder` will be renamed `final`."""
        super().__init__(project, folder, seed)
        self._engine, self._final = engine, final
        self._specs = project.inputs.specs if project.inputs else project.config.sources
        self._is_ddl = engine is None and bool(self._specs) and all(map(_is_script, self._specs))
        self.notes.append(f"Run {final / views.FILE_NAME} in the database to create the views.")
        spellings = [portable_spec(spec, final) for spec in self._specs]
        if not (self._is_ddl or (engine and spellings)):  # nothing else can be read with the views
            self._sources, variables = [f"env:{_VARIABLE}"], [_VARIABLE]
        else:
            self._sources = [each.spec for each in spellings] + [views.FILE_NAME] * self._is_ddl
            variables = [each.variable for each in spellings if each.variable]
        self.notes += [f"The config finds the database through ${name}." for name in variables]

    def open(self) -> Project:
        schema = self.source.schema
        if self._is_ddl:
            specs = [*self._specs, str(self.folder / views.FILE_NAME)]
            return project_of(read_sources(specs, schema.dialect), self.config, self._repaired())
        source = Source([*self.source.names, views.FILE_NAME], views.with_views(self._layout))
        if self._engine:
            from schemalint.repair.view_engine import ViewEngine

            engine = ViewEngine(self._engine, source.schema, self._queries)
            source.connect = lambda: engine
        return project_of(source, self.config, self._repaired())

    def _write(self, layout: Layout, excused: Sequence[HiddenFinding]) -> list[Path]:
        self._layout, self._queries = layout, views.view_queries(layout, self.seed)
        top = self._top(self._sources) | {
            "dialect": self.source.schema.dialect if self._is_ddl else None,
            "unread": [
                name
                for name in layout.source.tables
                if name not in layout.shapes and name in layout.names
            ],
        }
        text = config.config_text(layout, self.project.config, top, excused=excused)
        script = views.views_script(layout, self._queries)
        return [self._save(views.FILE_NAME, script), self._save(config.FILE_NAME, text)]


def _is_script(spec: str) -> bool:
    return not (spec == STANDARD_INPUT or names_models(spec) or find_artifacts(Path(spec)))
