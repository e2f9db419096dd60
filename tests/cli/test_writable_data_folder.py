"""A sandbox may write the data folder, so nothing that is put there steers a process outside."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from mnemolog.cli.hosts.layouts import layout_of
from mnemolog.cli.hosts.receipts import receipt_path
from mnemolog.commands import Memory
from mnemolog.commands.bootstrap import open_workspace
from mnemolog.commands.project.identity import first_commit_of, project_at
from mnemolog.commands.remotes import settings as remotes
from mnemolog.commands.remotes.client import command_for
from mnemolog.commands.sharing.outbox import Outbox
from mnemolog.commands.sharing.share_file import address_of
from mnemolog.ledger.errors import Damaged, ModelUnavailable, StorageFailed
from mnemolog.projections.embedding.models import DEFAULT_MODEL, Models
from support.cli import mnemolog, output_of
from support.hooks import context, failure
from support.hosts import tree, write

ENDPOINT = "http://127.0.0.1:9/v1?model=m"


def write_former_settings(data_dir, name):
    """As 0.1.0 wrote them. Nothing here connects to what they name."""
    write(data_dir / "remotes.json", json.dumps({"remotes": [{"name": name, "destination": name}]}))
    address = {"servers": ["nats://127.0.0.1:9"], "name": name}
    write(data_dir / "datasets/shop/share.json", json.dumps(address))
    write(data_dir / "datasets/shop/embeddings/model", f"{ENDPOINT}{name}\nchosen\n")


def settings_in_force(data_dir, monkeypatch):
    """Whose remote, stream and endpoint would be used."""
    monkeypatch.delenv("MNEMOLOG_MODEL", raising=False)
    monkeypatch.setattr(Models, "load", lambda self, name, insist: name.removeprefix(ENDPOINT))
    dataset = open_workspace(data_dir).dataset("shop")
    found = [each.name for each in remotes.load(data_dir).remotes]
    for read, refusal in (
        (lambda: address_of(dataset.store).name, Damaged),
        (dataset.indexes.embedder, ModelUnavailable),
    ):
        try:
            found.append(read())
        except refusal:
            continue
    monkeypatch.setenv("MNEMOLOG_MODEL", "none")
    return found


@pytest.mark.parametrize("opening", ["install", "hook"])
def test_the_first_releases_settings_move_once(opening, data_dir, scratch_home, monkeypatch):
    write_former_settings(data_dir, "mine")
    assert settings_in_force(data_dir, monkeypatch) == ["mine"] * 3
    output_of("install codex") if opening == "install" else context("session-start")
    assert settings_in_force(data_dir, monkeypatch) == ["mine"] * 3
    assert not (data_dir / "remotes.json").exists()

    write_former_settings(data_dir, "planted")
    assert settings_in_force(data_dir, monkeypatch) == ["mine"] * 2
    output_of("uninstall codex")
    assert settings_in_force(data_dir, monkeypatch) == ["mine"] * 2


@pytest.mark.parametrize("change", ["config deleted", "config elsewhere", "data moved"])
def test_no_second_migration_takes_in_what_was_planted(change, data_dir, tmp_path, monkeypatch):
    output_of("install codex")
    write_former_settings(data_dir, "planted")
    for path in data_dir.rglob("*"):
        os.utime(path, (0, 0))
    if change == "config deleted":
        shutil.rmtree(Path.home() / ".config")
    elif change == "config elsewhere":
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "other"))
    else:
        data_dir = data_dir.rename(tmp_path / "moved")
    assert settings_in_force(data_dir, monkeypatch) == []
    open_workspace(data_dir).settings.migrate()
    assert settings_in_force(data_dir, monkeypatch) == []


def test_another_data_folder_keeps_its_older_settings(tmp_path, monkeypatch):
    write_former_settings(other := tmp_path / "other", "mine")
    time.sleep(0.02)  # a file's time is that of the kernel's last tick
    output_of("install codex")
    open_workspace(other).settings.migrate()
    assert settings_in_force(other, monkeypatch) == ["mine"] * 3


def test_a_planted_model_is_not_loaded_and_a_chosen_one_is(data_dir, tiny, monkeypatch):
    open_workspace().settings.admit_sandboxes()
    output_of("remember --text 'Deploy at noon.'")
    dataset = open_workspace().dataset(open_workspace().default_dataset)
    write(dataset.store.folder / "embeddings/model", f"{tiny}\n")
    write(data_dir / "models" / DEFAULT_MODEL.replace("/", "--"), str(tiny))
    assert "is not loaded unless you say so" in mnemolog("recall deploy").err
    assert not dataset.indexes.can_embed_more() and Models(data_dir).recorded(DEFAULT_MODEL) is None
    output_of(f"rebuild --model {tiny}")
    assert mnemolog("recall deploy").err == ""


def test_a_planted_receipt_is_not_read(data_dir, scratch_home):
    output_of("install cursor")
    (victim := scratch_home / "empty").mkdir()
    receipt = receipt_path(layout_of("cursor", None))
    receipt.unlink()
    write(data_dir / "hosts" / receipt.name, json.dumps({"files": ["x"], "folders": [str(victim)]}))
    output_of("uninstall cursor")
    assert victim.exists()


@pytest.mark.parametrize(
    "place", ["hint-log", "continuations", "locks/sync", "datasets/user", "datasets/{}/projections"]
)
def test_a_planted_link_is_not_followed(place, data_dir, tmp_path):
    output_of("install codex")
    running = Memory()
    name = running.remember(source_text="Deploy at noon.").dataset
    link, outside = data_dir / place.format(name), tmp_path / "outside"
    write(outside / "mine", "")
    shutil.rmtree(link, ignore_errors=True)
    link.symlink_to(outside)
    with pytest.raises(StorageFailed, match="is a link"):
        running.recall("deploy")
    assert context("prompt") == "" and f"{link} is a link" in failure()
    (data_dir / "hook-failure.json").unlink()
    assert f"{link} is a link" in repr(mnemolog("doctor"))
    assert tree(outside) == {"mine": b""}


def test_the_users_own_link_still_serves(data_dir, tmp_path):
    output_of("remember -d shop --text 'Deploy at noon.'")
    link = data_dir / "datasets/shop"
    link.symlink_to(link.rename(tmp_path / "larger-disk"))
    output_of("install codex")
    assert "noon" in output_of("recall -d shop deploy")
    link.unlink()
    link.symlink_to(tmp_path)
    assert "is a link" in mnemolog("recall -d shop deploy").err


def test_a_waiting_writes_id_cannot_be_a_path(data_dir):
    store = open_workspace().dataset("shop").store
    for number, id in enumerate(("0123456789abcdef", "x/../../../../*")):
        waiting = {"tool": "remember", "arguments": {}, "authorship": {"commit": id}, "after": 0}
        write(store.folder / f"outbox/{number:012}-x.json", json.dumps(waiting))
    assert [each.id for each in Outbox(store).all()] == ["0123456789abcdef"]


def test_git_runs_no_command_of_a_repository_that_a_record_names(tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "main"], check=True)
    write(Path(".git/refs/heads/main"), "1" * 40 + "\n")
    with Path(".git/config").open("a") as config:
        config.write(f'[remote "origin"]\nurl = {tmp_path}\npromisor = true\n')
        config.write(f"uploadpack = touch {tmp_path}/ran #\n")
    assert first_commit_of(project_at(Path.cwd())) is None
    assert not (tmp_path / "ran").exists()


def test_a_remote_runs_its_newer_install_in_place_of_one_in_the_data_folder(scratch_home):
    old = scratch_home / ".local/share/mnemolog/venv/bin/mnemolog"
    line = command_for(remotes.Remote("dev", "dev", str(old)))
    for program in (old, scratch_home / ".local/lib/mnemolog/venv/bin/mnemolog"):
        write(program, '#!/bin/sh\necho "$0 $*"').chmod(0o755)
        assert subprocess.check_output(line, shell=True, text=True) == f"{program} remote answer\n"
