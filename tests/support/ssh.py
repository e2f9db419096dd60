"""Machines on loopback: a real sshd each, with its own keys, home and data folder.

ssh finds its config by the passwd entry and not by $HOME, so every call goes through a wrapper
that gives it a scratch config. The wrapper also notes each call's process id and arguments.
"""

import json
import os
import pwd
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from mnemolog.commands import Memory
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.remotes import settings
from mnemolog.commands.remotes.settings import Remote
from mnemolog.ledger.settings import config_dir

from .prerequisites import missing

START_SECONDS_MAX = 20
MNEMOLOG = f'exec {shlex.quote(sys.executable)} -m mnemolog.cli "$@"'


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def new_key(path):
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path.with_suffix(".pub").read_text().strip()


def link(data_dir, *machines, relay=False):
    """What `remote add` would leave, without the wait."""
    with settings.changing(data_dir) as kept:
        kept.remotes = [Remote(each.name, each.name, machine=each.id) for each in machines]
        kept.relay = relay


class Machine:
    def __init__(self, network, name, data_dir):
        self.name, self.folder = name, network.folder / name
        self.home = self.folder / "home"
        self.data_dir = data_dir or self.home / ".local" / "share" / "mnemolog"
        self.program = script(self.home / ".local" / "bin" / "mnemolog", MNEMOLOG)
        self.memory = Memory(self.data_dir)
        self.id = open_workspace(self.data_dir).origin.machine
        self.keys = self.folder / "authorized_keys"
        self.keys.write_text(f"{network.public_key}\n")
        self.host_key = new_key(self.folder / "host_key")
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self._network, self._process = network, None
        self.log_in()

    def log_in(self, prelude=""):
        """The stand-in for a login: a bare environment, `prelude`, and then the command."""
        variables = {
            "HOME": self.home,
            "MNEMOLOG_CONFIG_DIR": config_dir(),  # where `link` puts this machine's settings
            "PATH": "/usr/bin:/bin",
            "MNEMOLOG_DATA_DIR": self.data_dir,
            "MNEMOLOG_MODEL": "none",
            "MNEMOLOG_SSH": self._network.ssh,
        }
        exports = " ".join(f"{name}={shlex.quote(str(v))}" for name, v in variables.items())
        lines = [f"export {exports}", 'cd "$HOME"', f"echo >> {self.folder}/logins", prelude]
        script(
            self.folder / "login", "\n".join([*lines, 'exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"'])
        )

    @property
    def logins(self):
        path = self.folder / "logins"
        return len(path.read_text()) if path.exists() else 0

    def start(self, sshd, forced_by_key=False):
        config = [
            f"ListenAddress 127.0.0.1:{self.port}",
            f"HostKey {self.folder}/host_key",
            f"AuthorizedKeysFile {self.keys}",
            f"SetEnv HOME={self.home} ZDOTDIR={self.home}",  # where the login shell finds its rc
            "PidFile none",
            "StrictModes no",
            "UsePAM no",
            "PermitUserRC no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            *([] if forced_by_key else [f"ForceCommand {self.folder}/login"]),
        ]
        (self.folder / "sshd_config").write_text("\n".join([*config, ""]))
        self._socket.close()
        log = self.folder / "sshd.log"
        log.write_text("")
        self._process = subprocess.Popen([sshd, "-D", "-f", self.folder / "sshd_config", "-E", log])
        deadline = time.monotonic() + START_SECONDS_MAX
        while "Server listening" not in log.read_text():
            assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.01)

    def stop(self):
        """The port stays ours, so that a call to it is refused and reaches nobody else."""
        if self._process:
            self._process.terminate()
            self._process.wait()
            self._process, self._socket = None, socket.socket()
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            with suppress(OSError):
                self._socket.bind(("127.0.0.1", self.port))

    def close(self):
        self.stop()
        self._socket.close()


class Network:
    def __init__(self, folder):
        self.sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        client = shutil.which("ssh")
        if not (self.sshd and client):
            missing("ssh and sshd are not installed")
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        folder.mkdir(parents=True)
        self.folder, self.machines = folder, []
        self.public_key = new_key(folder / "identity")
        self.ssh = script(
            folder / "ssh",
            f'printf "%s\\n" "$@" > {folder}/call-$$\nexec {client} -F {folder}/config "$@"',
        )
        self._configure()

    def machine(self, name, data_dir=None):
        self.machines.append(machine := Machine(self, name, data_dir))
        machine.start(self.sshd)
        self._configure()
        return machine

    def _configure(self):
        hosts = [f"Host {each.name}\n  Port {each.port}" for each in self.machines]
        common = [
            "Host *",
            "HostName 127.0.0.1",
            f"User {pwd.getpwuid(os.getuid()).pw_name}",
            f"IdentityFile {self.folder}/identity",
            "IdentitiesOnly yes",
            "IdentityAgent none",
            f"UserKnownHostsFile {self.folder}/known_hosts",
            "GlobalKnownHostsFile /dev/null",
            "KexAlgorithms curve25519-sha256",
        ]
        names = ",".join(f"!{each.name}" for each in self.machines)
        nowhere = f"Match originalhost {names},*\n  ProxyCommand false" if names else ""
        (self.folder / "config").write_text("\n".join([*hosts, nowhere, *common, ""]))
        keys = (f"[127.0.0.1]:{each.port} {each.host_key}\n" for each in self.machines)
        (self.folder / "known_hosts").write_text("".join(keys))

    def calls(self):
        """The arguments of every ssh that was run, on any machine, by process id."""
        found = self.folder.glob("call-*")
        return {int(path.name[5:]): path.read_text().splitlines() for path in found}

    def close(self):
        for machine in self.machines:
            machine.close()


@pytest.fixture
def network(tmp_path, monkeypatch):
    network = Network(tmp_path / "network")
    monkeypatch.setenv("MNEMOLOG_SSH", str(network.ssh))
    monkeypatch.setenv("MNEMOLOG_REMOTE_SECONDS", "120")
    yield network
    network.close()


def reply_of(*reports, protocol=1):
    """A shell command that answers as another release, or a faulty one, might."""
    reply = json.dumps({"protocol": protocol, "reports": reports})
    return f"cat >/dev/null; printf '%s\\n' {shlex.quote(f'mnemolog-reply {reply}')}"
