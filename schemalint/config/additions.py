"""`[[declare]]` blocks, which add to the lists above them. TOML allows one at the end of any file,
whereas a second `unread = ...` line is an error, or lands in the last table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from schemalint.config import toml_text
from schemalint.config.section import Section
from schemalint.config.settings import GLOB_KEYS, Assumptions, Config
from schemalint.errors import ConfigError, suggestion
from schemalint.model.report import ConfigPatch


def add_declarations(config: Config, block: object) -> Config:
    section = Section(block, ("task", *GLOB_KEYS))

    def extended(base: Assumptions) -> Assumptions:
        return replace(base, **{key: getattr(base, key) + section.names(key) for key in GLOB_KEYS})

    name = section.text("task")
    if name is None:
        return replace(config, assumptions=extended(config.assumptions))
    if name not in config.tasks:
        raise ConfigError(f"There is no task {name}. {suggestion(name, config.tasks)}")
    task = replace(config.tasks[name], assumptions=extended(config.tasks[name].assumptions))
    return replace(config, tasks=config.tasks | {name: task})


def unread_patch(config: Config, names: Mapping[str, Iterable[str]]) -> ConfigPatch:
    """The lines that keep the named columns from each task's model."""
    prefix = "tool.schemalint." if config.path and config.path.name == "pyproject.toml" else ""
    lines = [] if config.path else ["version = 1"]
    for task, unread in names.items():
        lines.append(f"[[{prefix}declare]]")
        if task in config.tasks:
            lines.append(toml_text.setting("task", task))
        lines.append(toml_text.setting("unread", list(unread)))
    return ConfigPatch(str(config.path or "schemalint.toml"), tuple(lines))
