"""Files as they were at a commit. The work tree and the index are left as they are."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from schemalint.errors import ConfigError, SourceError


class Revision:
    def __init__(self, ref: str) -> None:
        top = _git(Path(), "rev-parse", "--show-toplevel")
        if top.returncode:
            raise ConfigError(f"--since needs a git repository: {_complaint(top)}")
        self.root = Path(os.fsdecode(top.stdout.rstrip(b"\n"))).resolve()
        self.commit = self._fork_point(ref)  # None before the first commit

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)

    def read(self, path: Path) -> bytes | None:
        if self.commit is None or not self.holds(path):
            return None
        blob = _git(self.root, "cat-file", "blob", f"{self.commit}:{self._inside(path)}")
        return None if blob.returncode else blob.stdout

    def export(self, paths: Sequence[Path], folder: Path) -> list[Path]:
        """Copy the files and folders that existed into `folder`, and return the copies."""
        names = [self._inside(path) for path in paths if self.holds(path)]
        if self.commit is None or not names:
            return []
        copy = folder / self.root.name

        def run(*arguments: str, given: bytes = b"") -> bytes:
            result = _git(self.root, *arguments, given=given, index=folder / ".index")
            if result.returncode:
                raise SourceError(f"git could not read {self.commit}: {_complaint(result)}")
            return result.stdout

        run("read-tree", self.commit)
        files = run("--literal-pathspecs", "ls-files", "-z", "--", *names)
        run("checkout-index", f"--prefix={copy}/", "-z", "--stdin", given=files)
        return [copy / name for name in names if (copy / name).exists()]

    def _inside(self, path: Path) -> str:
        return path.resolve().relative_to(self.root).as_posix()

    def _fork_point(self, ref: str) -> str | None:
        """Where HEAD left `ref`, so that what others did since is not laid to this change."""
        found = _git(self.root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if found.returncode:
            if ref == "HEAD":
                return None
            raise ConfigError(f"--since: git knows no commit {ref}. Check the name, or fetch it.")
        commit = found.stdout.decode().strip()
        return _git(self.root, "merge-base", commit, "HEAD").stdout.decode().strip() or commit


def _git(
    folder: Path, *arguments: str, given: bytes = b"", index: Path | None = None
) -> subprocess.CompletedProcess[bytes]:
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=environment,
            input=given,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError as error:
        raise ConfigError("--since needs git, which is not on the PATH.") from error


def _complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return result.stderr.decode(errors="replace").strip()
