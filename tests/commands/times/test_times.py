import time

import pytest

from mnemolog.cli.text import when
from mnemolog.commands.times import parse_end, parse_start, parse_time, parse_validity
from mnemolog.ledger.clock import Period
from mnemolog.ledger.errors import InvalidInput, NotFound
from mnemolog.ledger.events import Moment
from support.clock import at
from support.facts import tell

NOW = at("2026-06-15T12:00:00")  # a Monday


@pytest.mark.parametrize(
    ("text", "iso", "start", "end"),
    [
        ("2025", "2025", "2025-01-01", "2026-01-01"),
        ("2024-02", "2024-02", "2024-02-01", "2024-03-01"),
        ("2025-12", "2025-12", "2025-12-01", "2026-01-01"),
        ("June 2025", "2025-06", "2025-06-01", "2025-07-01"),
        ("2025-W23", "2025-W23", "2025-06-02", "2025-06-09"),
        ("2025-06-03T14", "2025-06-03T14Z", "2025-06-03T14:00", "2025-06-03T15:00"),
        ("2025-06-03 14:30", "2025-06-03T14:30Z", "2025-06-03T14:30", "2025-06-03T14:31"),
        (
            "2025-06-03T01:30+02:00",
            "2025-06-03T01:30+02:00",
            "2025-06-02T23:30",
            "2025-06-02T23:31",
        ),
    ],
)
def test_a_time_is_a_period_as_long_as_its_precision(text, iso, start, end):
    read = parse_time(text, "as_of")
    assert (read.iso, read.period) == (iso, Period(at(start), at(end)))


@pytest.mark.parametrize(
    "text", ["2025/06/13", "20250613", "13 June 2025", "Jun 13th, 2025", "13/06/2025", "6/13/2025"]
)
def test_unambiguous_everyday_spellings_are_read(text):
    assert parse_time(text, "valid_from").iso == "2025-06-13"


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("yesterday", "2026-06-14"),
        ("last tuesday", "2026-06-09"),
        ("last monday", "2026-06-08"),
        ("last month", "2026-05"),
        ("2 weeks ago", "2026-06-01"),
    ],
)
def test_a_relative_time_needs_to_know_when_it_was_written(text, iso):
    assert parse_time(text, "as_of", NOW).iso == iso
    assert parse_start(text, NOW).iso == iso
    with pytest.raises(InvalidInput, match="is relative"):
        parse_time(text, "a cell")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/06/2025", "write 2025-06-03 or 2025-03-06"),
        ("03/06/25", "which part is the year"),
        ("2025-02-30", "not in the calendar"),
        ("2025-13", "not in the calendar"),
        ("0000", "not in the calendar"),
        ("31 June 2025", "write it like"),
        ("3/6", "which parts are the day"),
        ("a few days ago", "is vague"),
        ("summer 2025", "names a season"),
        ("3M", "months or minutes"),
        ("2025-06-03 9:00 IST", "names several zones"),
        ("Monday 3 June 2025", "is a Tuesday"),
        ("2025-03-09 2:30 America/New_York", "does not exist"),
        ("2025-11-02 1:30 America/New_York", "01:30-04:00 or 2025-11-02T01:30-05:00"),
        ("late June 2025", "write it like"),
        ("3 or 4 June 2025", "write it like"),
        ("soon", "write it like"),
        ("in 99999999999 years", "write it like"),
    ],
)
def test_anything_else_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=f"^as_of .*{cause}"):
        parse_time(text, "as_of", NOW)


def test_valid_from_takes_a_periods_start_and_valid_to_its_end():
    assert parse_start("2025-06", NOW) == Moment(at("2025-06-01"), "2025-06")
    assert parse_end("2025-06") == Moment(at("2025-07-01"), "2025-06")
    assert parse_end("2025-06-03T14:30:05").at == at("2025-06-03T14:30:05")
    assert parse_end("9999-12-31").at > at("9999-12-31T23:59:59")


def test_from_today_starts_at_the_moment_of_writing():
    assert parse_start("2026-06-15", NOW) == Moment(NOW, "2026-06-15")
    assert parse_start("2026-06", NOW).at == at("2026-06-01")


def test_today_is_the_writers_own(monkeypatch):
    monkeypatch.setenv("TZ", "AAA-13")  # thirteen hours east, where it is the 16th already
    time.tzset()
    assert parse_start("2026-06-16", NOW).at == NOW
    assert parse_start("2026-06-15", NOW).at == at("2026-06-15")


def test_replies_give_dates_as_precisely_as_they_were_given(memory):
    tell(memory, "api:System --uses--> db:System", valid_from="2025", valid_to="2031/6")
    [row] = memory.get_graph().facts
    assert (row.valid_from, row.valid_to) == ("2025", "2031-06")


@pytest.mark.parametrize(
    ("zone", "now", "valid_to"),
    [
        ("UTC", "2026-06-15T12:00", "2026-06-15T09:00"),
        ("AAA+8", "2026-06-16T03:00", "2026-06-15 6pm"),
    ],
)
def test_what_began_today_may_be_over_already(monkeypatch, zone, now, valid_to):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    start, _ = parse_validity("2026-06-15", valid_to, at(now))
    assert start == Moment(at("2026-06-15"), "2026-06-15")


def test_equal_instants_are_not_mended_by_swapping():
    with pytest.raises(InvalidInput, match="give a later end"):
        parse_validity("2025-01-01T10:00:00", "2025-01-01T10:00:00", NOW)


def test_a_fact_replaced_by_an_older_one_does_not_end_before_it_starts(memory):
    old = tell(memory, "api:System --uses--> db:System", valid_from="2025")
    new = tell(memory, "api --uses--> cache:System", valid_from="2020")
    memory.supersede(old_relation_id=old, new_relation_id=new, reason="never so")
    [row] = [row for row in memory.get_graph(include_superseded=True).facts if row.id == old]
    assert (row.valid_from, row.held_until, row.status) == ("2025", "2025", "superseded")


@pytest.mark.parametrize(
    ("iso", "shown"),
    [
        ("2025-06", "2025-06"),
        ("2025-06-03T14Z", "2025-06-03 14:00 UTC"),
        ("2025-06-03T14+02:00", "2025-06-03 14:00+02:00"),
        ("2025-06-03T14:30:05.250000-08:00", "2025-06-03 14:30:05-08:00"),
    ],
)
def test_a_printed_time_keeps_its_zone(iso, shown):
    assert when(iso) == shown


def test_an_events_number_in_the_wrong_place_says_where_it_belongs(memory):
    with pytest.raises(InvalidInput, match="give '@5' as as_of"):
        memory.get_graph(valid_at="@5")
    with pytest.raises(NotFound, match="this dataset has none yet"):
        memory.get_graph(as_of="@5")


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("7d", "2026-06-08T12:00"),
        ("24h", "2026-06-14T12:00"),
        ("1h30m", "2026-06-15T10:30"),
        ("last 7 days", "2026-06-08T12:00"),
        ("past week", "2026-06-08T12:00"),
        ("three days ago", "2026-06-12"),
        ("2.weeks.ago", "2026-06-01"),
        ("2h ago", "2026-06-15T10:00"),
        ("half an hour ago", "2026-06-15T11:30"),
        ("yesterday 3pm", "2026-06-14T15:00"),
        ("3pm", "2026-06-14T15:00"),
        ("last night", "2026-06-14T18:00"),
        ("Dec 1", "2025-12-01"),
        ("3 June", "2026-06-03"),
        ("friday", "2026-06-12"),
        ("end of last month", "2026-05-31"),
        ("Tue, 03 Jun 2025 14:30:00 +0200", "2025-06-03T12:30"),
        ("Tue Jun 3 14:30:00 2025 -0700", "2025-06-03T21:30"),
        ("2025-06-03 14:30:05 UTC", "2025-06-03T14:30:05"),
        ("2025-06-03 14:30 +09:00", "2025-06-03T05:30"),
    ],
)
def test_what_people_type_in_a_question_is_read(text, start):
    assert parse_time(text, "since", NOW).period.start == at(start)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("03/2025", "2025-03"),
        ("Q1 2025", "2025-01"),
        ("2025-03-01 9:00 PM", "2025-03-01T21:00Z"),
        ("1740862800", "2025-03-01T21:00:00Z"),
        ("1740862800000", "2025-03-01T21:00:00Z"),
        ("1-Mar-25", "2025-03-01"),
        ("2025年3月1日", "2025-03-01"),
    ],
)
def test_an_option_and_a_file_read_a_date_alike(memory, tmp_path, text, iso):
    tell(memory, "api:System --uses--> db:System", valid_from=text)
    table = tmp_path / "facts.csv"
    table.write_text(f"source,relation,target,valid_from\napi,uses,cache,{text}\n")
    memory.import_(table)
    assert [row.valid_from for row in memory.get_graph().facts] == [iso, iso]


@pytest.mark.parametrize(
    ("text", "cause"), [("7d", "before or after now"), ("Dec 1", "2025-12-01 or 2026-12-01")]
)
def test_a_date_of_validity_must_say_which_way_it_lies(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_start(text, NOW)


def test_a_quarter_ends_with_its_last_month():
    assert parse_end("Q1 2025") == Moment(at("2025-04-01"), "2025-03")
