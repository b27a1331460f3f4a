from tests.support.receiver import Receiver


def settings_under(kairos, key):
    return {row["key"]: (row["value"], row["source"]) for row in kairos.json("config", "show", key)}


def test_set_and_show_work_without_the_daemon(kairos):
    kairos.configure(quiet_hours={"end": "08:00"})
    kairos.run("config", "set", "quiet_hours.override_for", "[high, critical]")
    found = settings_under(kairos, "quiet_hours")
    assert found["quiet_hours.override_for"] == (["high", "critical"], "overlay")
    assert found["quiet_hours.end"][1].startswith(f"{kairos.home.settings_file}:")
    assert found["quiet_hours.start"] == ("23:00", "default")


def test_set_reaches_a_running_daemon_is_told_and_never_prints_a_secret(kairos):
    with Receiver() as old, Receiver() as new:
        kairos.configure(channels={"ops": {"webhook": old.url}}, quiet_hours="off")
        kairos.start()
        setting = kairos.run("config", "set", "channels.ops.webhook", "-", input=f"{new.url}#hush")
        old.wait_for("the channel ops was changed")
    assert "channels.ops.webhook" in setting.stdout
    assert "hush" not in setting.stdout + kairos.output()
    refused = kairos.run("config", "set", "brake", "pause", status=1)
    assert "brake changes only through a file" in refused.stderr


def test_a_bad_value_is_bad_input(kairos):
    refused = kairos.run("config", "set", "asks.daily_cap", "-3", status=2)
    assert "asks.daily_cap: should be greater than or equal to 0" in refused.stderr
