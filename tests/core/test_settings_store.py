import json
import os
import re
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from kairos_core.errors import BadInputError, KairosError
from kairos_core.files import write_whole
from kairos_core.settings.layers import shown
from kairos_core.settings.model import Settings
from kairos_core.settings.overlay import CHANGES_KEPT, FILE_NAME, Overlay, leaves
from kairos_core.settings.patching import MAX_OVERRIDES, OPEN_SECTIONS, FileOnlyError
from kairos_core.settings.store import SettingsStore, load_settings

PHONE = "channels:\n  phone: {url: 'ntfy://example.org/secret-topic'}\n"


def store_with(home, text):
    write_whole(home.settings_file, text)
    return SettingsStore(home)


def edit(store, home, text):
    write_whole(home.settings_file, text)
    store.refresh()


def change(store, **patch):
    return store.change(patch, 0, "a test")


def sources(store):
    return {each.key: each.source for each in store.layers.sources()}


def test_a_change_applies_at_once_survives_a_restart_and_leaves_the_file_alone(home):
    text = "# mine\nquiet_hours: {end: 8am}\n"
    store = store_with(home, text)
    told = []
    store.subscribe(lambda: told.append(store().quiet_hours.start))
    change(store, quiet_hours={"start": "22:00"})
    assert told == [time(22)]
    restarted = load_settings(home).quiet_hours
    assert (restarted.start, restarted.end) == (time(22), time(8))
    assert home.settings_file.read_text() == text


def test_each_value_says_where_it_comes_from(home):
    store = store_with(home, "\nQuiet-Hours:\n  End: 8am\n")
    change(store, quiet_hours={"start": "22:00"})
    found = sources(store)
    assert found["quiet_hours.start"] == "overlay"
    assert found["quiet_hours.end"] == f"{home.settings_file}:3"
    assert found["quiet_hours.timezone"] == "default"


def test_a_later_edit_of_the_same_key_wins_for_good(home):
    store = store_with(home, "quiet_hours: {start: 21:00}")
    change(store, quiet_hours={"start": "22:00", "end": "06:00"})
    edit(store, home, "quiet_hours: {start: 20:00}")
    assert (store().quiet_hours.start, store().quiet_hours.end) == (time(20), time(6))
    edit(store, home, "quiet_hours: {start: 21:00}")
    assert store().quiet_hours.start == load_settings(home).quiet_hours.start == time(21)


def test_writing_the_default_into_the_file_outdoes_a_change(home):
    store = store_with(home, "")
    change(store, unusual_use={"enabled": False})
    edit(store, home, "unusual_use: {enabled: true}")
    assert store().unusual_use.enabled


def test_a_value_set_back_follows_the_file_again(home):
    store = store_with(home, "quiet_hours: {start: 21:00}")
    change(store, quiet_hours={"start": "22:00"})
    change(store, quiet_hours={"start": "9pm"})
    assert store.layers.overlay.overrides == ()


def test_a_patch_reaches_into_a_short_form_and_keeps_the_rest_of_it(home):
    store = store_with(home, "quiet_hours: 9pm-5am")
    change(store, quiet_hours={"end": "06:00"})
    assert (store().quiet_hours.start, store().quiet_hours.end) == (time(21), time(6))
    assert sources(store)["quiet_hours.start"] == f"{home.settings_file}:1"
    edit(store, home, "quiet_hours: 9pm-8am")
    assert store().quiet_hours.end == time(8)


def test_a_short_form_in_a_patch_outlasts_the_next_patch(home):
    store = store_with(home, "")
    change(store, quiet_hours="off")
    change(store, quiet_hours={"end": "06:00"})
    assert not load_settings(home).quiet_hours.enabled


def test_null_takes_a_key_out(home):
    store = store_with(home, PHONE + "quiet_hours: {start: 21:00}")
    change(store, quiet_hours={"start": None}, channels={"phone": None})
    assert load_settings(home).quiet_hours.start == time(23)
    assert load_settings(home).channels == {}


def test_a_channel_taken_out_can_be_added_anew(home):
    store = store_with(home, PHONE)
    change(store, channels={"phone": None})
    change(store, channels={"phone": {"webhook": "http://127.0.0.1:1/"}})
    assert load_settings(home).channels["phone"].kind == "webhook"


def test_a_change_to_a_channel_goes_when_the_file_drops_the_channel(home):
    store = store_with(home, PHONE)
    change(store, channels={"phone": {"severities": "critical"}}, asks={"daily_cap": 2})
    edit(store, home, "host: other")
    assert (store.error, store().channels, store().asks.daily_cap) == (None, {}, 2)


def test_a_patch_with_one_bad_value_changes_nothing(home):
    store = store_with(home, "")
    with pytest.raises(BadInputError, match=r"quiet_hours\.end: 'teatime' is not a time of day"):
        change(store, quiet_hours={"start": "22:00", "end": "teatime"})
    assert store().quiet_hours.start == load_settings(home).quiet_hours.start == time(23)


@pytest.mark.parametrize(
    "patch",
    [
        {"brake": "pause"},
        {" Brake": "pause"},
        {"listen": "0.0.0.0:80"},
        {"proxy_hosts": ["example.org"]},
        {"parts": {"rules": "1"}},
        {"tls": {"certificate": "/a", "key": "/b"}},
        {"sessions": None},
        {"sessions": {"Only-Under": []}},
        {"sessions": {"tools": [{"name": "x", "command": "x", "deliver": "true"}]}},
        {"watches": [{"id": "x", "type": "command", "command": "true"}]},
        {"agents": {"x": {"command": "true"}}},
        {"triage": {"agent": "x"}},
        {"workflows": None},
    ],
    ids=str,
)
def test_what_runs_reads_or_signals_changes_only_through_files(home, patch):
    store = store_with(home, "sessions: {only_under: /src}")
    with pytest.raises(FileOnlyError, match="changes only through a file"):
        store.change(patch, 0, "a test")
    assert not (home.state / FILE_NAME).exists()


def test_no_section_that_is_open_to_the_api_holds_a_command_or_a_path():
    for name in OPEN_SECTIONS:
        schema = json.dumps(TypeAdapter(Settings.model_fields[name].annotation).json_schema())
        assert not re.search(r'"(command|deliver)":|"format": "(path|regex)"', schema), name


def test_a_bad_edit_is_refused_and_a_restarted_worker_carries_on(home):
    store = store_with(home, "sessions: {only_under: /src}")
    edit(store, home, "sessions: {only_undr: /src}")
    restarted = SettingsStore(home)
    for each in (store, restarted):
        assert "did you mean 'only_under'" in each.error
        assert [str(path) for path in each().sessions.only_under] == ["/src"]
    change(restarted, asks={"daily_cap": 1})
    edit(restarted, home, "sessions: {only_under: /work}")
    assert (restarted.error, restarted().asks.daily_cap) == (None, 1)


def test_a_bad_file_with_nothing_to_fall_back_on_is_an_error(home):
    with pytest.raises(BadInputError, match="unknown key"):
        store_with(home, "nonsense: 1")


@pytest.mark.parametrize("blank", [os.unlink, lambda path: os.truncate(path, 0)])
def test_a_file_caught_in_the_middle_of_a_save_is_not_believed_at_once(home, blank):
    store = store_with(home, "sessions: {only_under: /src}")
    blank(home.settings_file)
    store.refresh()
    assert store().sessions.only_under
    store.refresh()
    assert not store().sessions.only_under


def test_parts_that_run_apart_see_and_keep_each_others_changes(home):
    one, other = store_with(home, ""), SettingsStore(home)
    change(one, asks={"daily_cap": 1})
    change(other, asks={"worse_ratio": 4})
    one.refresh()
    assert (one().asks.daily_cap, one().asks.worse_ratio) == (1, 4)


def test_a_damaged_overlay_is_named_with_its_mend(home):
    (home.state / FILE_NAME).write_text("[1")
    with pytest.raises(BadInputError, match=f"{FILE_NAME}.*delete it"):
        load_settings(home)


def test_the_overlay_and_its_log_are_bounded(home):
    store = store_with(home, "")
    with pytest.raises(BadInputError, match="limit"):
        change(store, channels={f"c{n}": {"url": "json://x"} for n in range(MAX_OVERRIDES + 1)})
    _, after = change(store, asks={"daily_cap": 1})
    Overlay((), after.overlay.changes * (CHANGES_KEPT + 5)).write(home)
    assert len(Overlay.read(home).changes) == CHANGES_KEPT


VALUES = st.sampled_from([None, True, 0, 2, 1e400, "", "5m", "50%", "9pm", "2GB", [], ["low"], {}])


def test_any_run_of_patches_leaves_what_a_restart_would_load(home):
    store = store_with(home, PHONE + "quiet_hours: {start: 21:00}")
    keys = sorted({key[:n] for key, _ in leaves(shown(store())) for n in (1, 2, 9)})

    @given(st.sampled_from(keys), VALUES)
    def check(key, value):
        before = shown(store())
        for name in reversed(key):
            value = {name: value}
        try:
            store.change(value, 0, "a test")
        except KairosError:
            assert shown(store()) == before
        assert shown(load_settings(home)) == shown(store())

    check()
