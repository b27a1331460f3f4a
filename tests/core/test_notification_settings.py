from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.errors import BadInputError
from kairos_core.settings.channels import channels_in_force
from kairos_core.settings.quiet_hours import QuietHours
from tests.support.settings import settings_from

ZONES = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Havana", "UTC"]
IN_2027 = st.integers(1_798_761_600, 1_830_297_600)


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    "text",
    [
        "{start: 23:00, end: 07:00}",
        "{Start: 11pm, END: 7 a.m.}",
        "{start: 23, end: 7}",
        "11pm-7am",
        "23:00 to 07:00",
    ],
)
def test_quiet_hours_are_read_as_people_type_them(text):
    hours = settings_from(f"quiet_hours: {text}").quiet_hours
    assert (hours.start, hours.end, hours.enabled) == (time(23), time(7), True)


@pytest.mark.parametrize("text", ["off", "{enabled: no}", "{start: 7, end: 7}"])
def test_quiet_hours_can_be_off(text):
    hours = settings_from(f"quiet_hours: {text}").quiet_hours
    assert not any(hours.is_quiet(hour * 3600) for hour in range(24, 48))
    assert hours.next_change(10**9) is None


@pytest.mark.parametrize("zone", ["america/new_york", "AMERICA/NEW_YORK", "America/New York "])
def test_a_zone_is_found_in_any_letter_case(zone):
    assert QuietHours(timezone=zone).zone == ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("zone", "mend"),
    [
        ("Europe/Berln", "did you mean 'Europe/Berlin'"),
        ("Berlin", "did you mean 'Europe/Berlin'"),
        ("Europe", "no time zone"),
        ("../../Etc/Passwd", "write it like"),
    ],
)
def test_an_unknown_zone_gets_a_suggestion(zone, mend):
    with pytest.raises(BadInputError, match=f"quiet_hours.timezone: .*{mend}"):
        settings_from(f"quiet_hours: {{timezone: {zone}}}")


def test_with_no_zone_named_it_follows_the_machine_s(monkeypatch, recwarn):
    for zone in ("Asia/Tokyo", "Europe/Lisbon"):
        monkeypatch.setenv("TZ", zone)
        assert QuietHours().zone == ZoneInfo(zone)


@given(IN_2027, st.sampled_from(ZONES), st.integers(4, 22), st.integers(4, 22))
def test_quiet_follows_the_wall_clock_with_the_start_in_and_the_end_out(at, zone, start, end):
    hours, at = QuietHours(start=start, end=end, timezone=zone), at - at % 1800
    hour = datetime.fromtimestamp(at, ZoneInfo(zone)).hour
    assert hours.is_quiet(at) == ((hour - start) % 24 < (end - start) % 24)
    if change := hours.next_change(at):
        assert hours.is_quiet(change - 1) == hours.is_quiet(at) != hours.is_quiet(change)


def test_an_end_in_the_skipped_hour_comes_when_the_clock_jumps():
    hours = QuietHours(end="2:30", timezone="America/New_York")
    assert hours.next_end(moment("2027-03-14T00:00-05:00")) == moment("2027-03-14T03:00-04:00")


def test_an_end_in_the_repeated_hour_comes_once():
    hours = QuietHours(end="1:30", timezone="America/New_York")
    assert hours.is_quiet(moment("2027-11-07T01:15-04:00"))
    assert not hours.is_quiet(moment("2027-11-07T01:15-05:00"))


@pytest.mark.parametrize("text", ["{}", "{desktop: }", "{desktop: {severities: High}}"])
def test_the_desktop_is_the_default_and_needs_only_its_name(text):
    channels = channels_in_force(settings_from(f"channels: {text}").channels)
    assert {name: channel.kind for name, channel in channels.items()} == {"desktop": "desktop"}


def test_a_phone_number_is_read_as_it_is_typed():
    settings = settings_from("channels: {me: {imessage: +1 (555) 555-0100}}")
    assert settings.channels["me"].imessage == "+15555550100"


@pytest.mark.parametrize(
    ("channel", "cause"),
    [
        ("{}", "exactly one of"),
        ("'ntfy://hunter2'", "name its kind"),
        ("{webhook: 'http://a/hunter2', url: 'ntfy://hunter2'}", "exactly one of"),
        ("{webhook: 'example.org/hunter2'}", "not a web address"),
        ("{webhook: 'http://example.org:hunter2/'}", "not a web address"),
        ("{url: hunter2}", "not an Apprise URL"),
        ("{url: 'ntfy://hunter2', severities: [urgent]}", "should be 'low'"),
    ],
)
def test_a_bad_channel_is_refused_without_showing_its_secret(channel, cause):
    with pytest.raises(BadInputError, match=cause) as refusal:
        settings_from(f"channels: {{phone: {channel}}}")
    assert "hunter2" not in str(refusal.value)


def test_no_secret_shows_when_the_settings_are_printed():
    settings = settings_from(
        "channels: {a: {url: 'ntfy://hunter2'}, b: {webhook: 'http://a/hunter2'}}\n"
        "notifications:\n  heartbeat: {url: 'http://a/hunter2'}\n"
        "  intake: {grafana: {secret: hunter2}}"
    )
    assert "hunter2" not in repr(settings) + settings.model_dump_json()
