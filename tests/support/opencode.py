"""Small OpenCode stores, written as OpenCode writes them."""

import json
import sqlite3
import time
from contextlib import closing

TIMES = "time_created INTEGER, time_updated INTEGER"
SESSION = f"(id TEXT PRIMARY KEY, parent_id, directory, title, {TIMES})"
VERSION_1 = f"""
    CREATE TABLE session {SESSION};
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, {TIMES}, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, {TIMES}, data);
    CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, {TIMES}, data);
"""
VERSION_2 = f"""
    CREATE TABLE session_v2 {SESSION};
    CREATE TABLE IF NOT EXISTS session_message
        (id TEXT PRIMARY KEY, session_id, type, seq, {TIMES}, data);
"""
PARTS_2 = f"CREATE TABLE session_part (message_id, session_id, ordinal, type, {TIMES}, data);"


def text(words, **more):
    return {"type": "text", "text": words} | more


def tool(status, **state):
    state = {"status": status, "input": {"filePath": "retry.py"}} | state
    return {"type": "tool", "tool": "read", "state": state}


class Database:
    def __init__(self, path, schema=VERSION_1):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.start = path, int(time.time() * 1000)
        self.now = self.start
        self.run(f"PRAGMA journal_mode=WAL; {schema}")

    def run(self, script):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(script)

    def put(self, table, *values):
        values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("PRAGMA synchronous=OFF")
            connection.execute(
                f"REPLACE INTO {table} VALUES ({','.join('?' * len(values))})", values
            )

    def session(self, session="s", parent=None, table="session"):
        self.put(table, session, parent, "/w", "Retries", self.start, self.start)

    def say(self, number, role, *parts, session="s", done=True, **info):
        """Writes a 1.x message, or changes it in place."""
        self.now += 1
        message, created = f"{session}-m{number:03}", self.start + number
        times = {"created": created} | ({"completed": self.now} if done else {})
        info |= {"role": role, "time": times}
        self.put("message", message, session, created, self.now, info)
        for index, part in enumerate(parts):
            self.put("part", f"{message}-p{index}", message, session, created, self.now, part)

    def say_2(self, number, kind, **data):
        self.now += 1
        created = self.start + number
        data = {"time": {"created": created, "completed": self.now}} | data
        self.put("session_message", f"s-m{number:03}", "s", kind, number, created, self.now, data)
