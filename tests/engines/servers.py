"""Real PostgreSQL and MariaDB servers, on loopback and in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import sqlalchemy

PASSWORD = "s3cret-word"
_serial = count()


@dataclass
class Server:
    kind: str
    port: int

    def url(self, database, user="reader"):
        """The reader may only SELECT."""
        scheme = "postgresql+psycopg" if self.kind == "postgres" else "mysql+pymysql"
        login = f"reader:{PASSWORD}" if user == "reader" else user
        return f"{scheme}://{login}@127.0.0.1:{self.port}/{database}"

    @contextmanager
    def admin(self, database=None):
        url = self.url(database or self.kind, "root")
        engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")
        try:
            with engine.connect() as connection:
                yield connection
        finally:
            engine.dispose()

    def run(self, *statements, database=None):
        """The rows of the last statement."""
        with self.admin(database) as connection:
            for sql in statements:
                result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            return [tuple(row) for row in result] if result.returns_rows else []

    def create(self, *statements):
        name = f"data{next(_serial)}"
        self.run(f"CREATE DATABASE {name}")
        if self.kind == "mysql":
            self.run(f"GRANT SELECT ON {name}.* TO reader@'127.0.0.1'")
        self.run("SELECT 1", *statements, database=name)
        return name

    def dump(self, database):
        if self.kind == "postgres":
            command = [program("pg_dump"), "--schema-only", "-U", "root", "-p", str(self.port)]
        else:
            command = [program("mariadb-dump"), "--no-defaults", "-d", "-uroot", f"-P{self.port}"]
        return subprocess.check_output([*command, "-h", "127.0.0.1", database], text=True)


def program(name):
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]])):
        return found
    raise RuntimeError(f"{name} is missing. Install postgresql and mariadb-server.")


@contextmanager
def running(kind):
    """Its time zone is far from UTC, so that a query which depends on it goes wrong."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(kind, probe.getsockname()[1])
    user = "nobody" if os.geteuid() == 0 else None  # neither server runs as root
    with tempfile.TemporaryDirectory(prefix="schemalint-") as folder:
        if user:
            shutil.chown(folder, user)
        prepare, serve, accounts = _commands(kind, folder, server.port)
        log = Path(folder, "log")
        with log.open("w") as output:
            options = {"user": user, "cwd": folder, "stdout": output, "stderr": output}
            if subprocess.run(prepare, **options).returncode:
                raise RuntimeError(log.read_text())
            process = subprocess.Popen(serve, **options)
        try:
            _wait(server, process, log)
            server.run(*accounts)
            yield server
        finally:
            process.send_signal(signal.SIGINT if kind == "postgres" else signal.SIGKILL)
            process.wait()


def _commands(kind, folder, port):
    data = f"{folder}/data"
    if kind == "postgres":
        settings = ["listen_addresses=127.0.0.1", "fsync=off", "timezone=Asia/Kolkata"]
        return (
            [program("initdb"), "-NU", "root", "-A", "trust", "-E", "UTF8", "--no-locale", data],
            [program("postgres"), "-D", data, "-k", folder, f"-p{port}"]
            + [f"--{setting}" for setting in settings],
            [f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data"],
        )
    common = ["--no-defaults", f"--datadir={data}", "--innodb-log-file-size=16M"]
    settings = ["bind-address=127.0.0.1", f"port={port}", f"socket={folder}/socket"]
    settings += ["default-time-zone=+05:30", "character-set-server=utf8mb4", "skip-name-resolve"]
    settings += ["innodb-flush-log-at-trx-commit=0"]
    return (
        [program("mariadb-install-db"), *common, "--auth-root-authentication-method=normal"],
        [program("mariadbd"), *common, *(f"--{setting}" for setting in settings)],
        [f"CREATE USER reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'"],
    )


def _wait(server, process, log):
    for _ in range(600):
        try:
            return server.run("SELECT 1")
        except sqlalchemy.exc.OperationalError:
            if process.poll() is not None:
                break
            time.sleep(0.1)
    raise RuntimeError(f"{server.kind} did not start:\n{log.read_text()}")
