"""The nodes of a manifest and a catalog, joined by their ids."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from schemalint import limits
from schemalint.errors import SourceError

Node = dict[str, Any]

_TABLE_TYPES = ("source", "seed", "snapshot", "model")
_KIND = re.compile(r"/dbt/(manifest|catalog)/")
_REFERENCE = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?["']?([^"',\s]+)["']?""")


class Artifacts:
    def __init__(self, paths: Sequence[Path]) -> None:
        files: dict[str, Node] = {}
        for path in dict.fromkeys(paths):
            kind, content = _load(path)
            if files.setdefault(kind, content) is not content:
                raise SourceError(f"{path} is a second dbt {kind}. Give one project at a time.")
        self.has_manifest = "manifest" in files
        self.root = paths[0].resolve().parent.parent  # of the project, above its target folder
        manifest = files.get("manifest", {})
        self.adapter: str = manifest.get("metadata", {}).get("adapter_type") or ""
        self.built = _nodes(files.get("catalog", {}))
        nodes = _nodes(manifest)
        self.tests = [node for node in nodes.values() if node.get("test_metadata")]
        self.tables = {
            i: node for i, node in nodes.items() if node["resource_type"] in _TABLE_TYPES
        }
        if not self.has_manifest:
            self.tables = {i: dict(node["metadata"]) for i, node in self.built.items()}
        self._by_name: dict[tuple[str, str], list[str]] = defaultdict(list)
        for node_id, node in self.tables.items():
            self._by_name[node.get("source_name", ""), node["name"]].append(node_id)

    def referred_to(self, text: str, user: Node) -> str | None:
        """The id of the table that the `ref(...)` or `source(...)` in a node's text stands for."""
        if not (call := _REFERENCE.search(text)):
            return None
        names = [value for keyword, value in _ARGUMENT.findall(call[2]) if not keyword] or [""]
        found = self._by_name.get((names[0] if call[1] == "source" else "", names[-1]), [])
        if len(found) > 1:  # in several packages or versions
            versions = [
                v for keyword, v in _ARGUMENT.findall(call[2]) if keyword in ("v", "version")
            ]
            found = [i for i in found if i in dependencies(user)] or found
            found = [i for i in found if str(self.tables[i].get("version")) in versions] or found
        return found[0] if len(found) == 1 else None


def dependencies(node: Node) -> list[str]:
    return list(node.get("depends_on", {}).get("nodes", []))


def _nodes(content: Node) -> dict[str, Node]:
    return {**content.get("sources", {}), **content.get("nodes", {})}


def _load(path: Path) -> tuple[str, Node]:
    if not path.is_file():
        raise SourceError(f"There is no {path}. Run dbt docs generate, or name the target folder.")
    try:
        content = json.loads(limits.read_file(path, limits.SCRIPT_BYTES))
    except (ValueError, RecursionError) as error:
        raise SourceError(f"{path} is not valid JSON: {error}. Run dbt docs generate.") from error
    match content:
        case {"metadata": {"dbt_schema_version": str(url)}} if kind := _KIND.search(url):
            return kind[1], content
    raise SourceError(f"{path} is neither dbt's manifest.json nor its catalog.json. Give those.")
