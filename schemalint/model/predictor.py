"""Which model the probes run: an encoder, a head and a device. Nothing here loads one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

from schemalint.errors import ConfigError, suggestion

# Each name's options: a range of whole numbers, or None for a path.
_Options = Mapping[str, range | None]
_ENCODERS: Mapping[str, _Options] = {
    "column-means": {},
    "graph": {
        "depth": range(1, 33),
        "width": range(2, 2049),
        "seed": range(2**32),
        "checkpoint": None,
    },
}
_HEADS: Mapping[str, _Options] = {
    "ridge": {},
    "trees": {},
    "tabpfn": {"checkpoint": None},
    "tabicl": {"checkpoint": None},
}
_IMPORT_PATH = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_DEVICE = re.compile(r"cpu|mps|cuda(:[0-9]+)?")


@dataclass(frozen=True)
class Part:
    """An encoder or a head: one of ours with its options, or a user's by import path."""

    kind: str
    numbers: tuple[tuple[str, int], ...] = ()
    checkpoint: str | None = None

    @property
    def is_imported(self) -> bool:
        return ":" in self.kind

    @property
    def name(self) -> str:
        options = [f"{key}={value}" for key, value in self.numbers]
        if self.checkpoint:
            options.append(PurePath(self.checkpoint).name)
        return f"{self.kind}({','.join(options)})" if options else self.kind


COLUMN_MEANS, RIDGE = Part("column-means"), Part("ridge")


@dataclass(frozen=True)
class ModelSpec:
    encoder: Part = COLUMN_MEANS
    head: Part = RIDGE
    device: str = "cpu"

    @classmethod
    def parse(
        cls, encoder: str | None = None, head: str | None = None, device: str = "cpu"
    ) -> "ModelSpec":
        """Each part is `name`, `name:option=value,...` or `module:object`."""
        if not _DEVICE.fullmatch(device):
            raise ConfigError(f"There is no device {device}. Choose from: cpu, cuda, cuda:N, mps.")
        return cls(
            COLUMN_MEANS if encoder is None else _part(encoder, "encoder", _ENCODERS),
            RIDGE if head is None else _part(head, "head", _HEADS),
            device,
        )

    @property
    def name(self) -> str:
        return f"{self.encoder.name}+{self.head.name}"


def _part(text: str, role: str, known: Mapping[str, _Options]) -> Part:
    kind, _, rest = text.partition(":")
    if kind not in known:
        if _IMPORT_PATH.fullmatch(text):
            return Part(text)
        raise ConfigError(
            f"There is no {role} {kind!r}. {suggestion(kind, known)} "
            "Your own is given as module:object."
        )
    allowed, given = known[kind], dict[str, str]()
    for option in rest.split(",") if rest else ():
        key, _, value = (word.strip() for word in option.partition("="))
        if key not in allowed:
            raise ConfigError(
                f"The {role} {kind} has no option {key!r}. {suggestion(key, allowed)}"
            )
        if not value or key in given:
            raise ConfigError(f"Give the {role} {kind} its {key} once, as {key}=VALUE.")
        if (span := allowed[key]) and not (value.isdecimal() and int(value) in span):
            raise ConfigError(
                f"The {key} of {kind} is a whole number from {span[0]} to {span[-1]}, not {value}."
            )
        given[key] = value
    checkpoint = given.pop("checkpoint", None)
    return Part(kind, tuple((key, int(given[key])) for key in sorted(given)), checkpoint)
