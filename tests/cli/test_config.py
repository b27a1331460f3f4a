def settings_under(kairos, key):
    return {row["key"]: (row["value"], row["source"]) for row in kairos.json("config", "show", key)}


def test_set_and_show_work_without_the_daemon(kairos):
    kairos.configure(quiet_hours={"end": "08:00"})
    kairos.run("config", "set", "quiet_hours.override_for", "[high, critical]")
    found = settings_under(kairos, "quiet_hours")
    assert found["quiet_hours.override_for"] == (["high", "critical"], "overlay")
    assert found["quiet_hours.end"][1].startswith(f"{kairos.home.settings_file}:")
    assert found["quiet_hours.start"] == ("23:00", "default")


def test_set_reaches_a_running_daemon_and_never_prints_a_secret(kairos):
    kairos.start()
    secret = "ntfy://127.0.0.1:1/topic#hush"
    printed = kairos.run("config", "set", "channels.phone.url", "-", input=secret).stdout
    assert "channels.phone.url" in printed
    assert "hush" not in printed
    assert "phone" in kairos.api.get("/api/v1/settings")["channels"]
    refused = kairos.run("config", "set", "brake", "pause", status=1)
    assert "brake changes only through a file" in refused.stderr


def test_a_bad_value_is_bad_input(kairos):
    refused = kairos.run("config", "set", "asks.daily_cap", "-3", status=2)
    assert "asks.daily_cap: should be greater than or equal to 0" in refused.stderr
