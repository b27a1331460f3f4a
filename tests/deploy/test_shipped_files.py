import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.tools import program

ROOT = Path(__file__).parents[2]


def passes(*command):
    result = subprocess.run([program(command[0]), *command[1:]], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", ["prometheus.yml", "fleet.yml"])
def test_promtool_accepts_the_configuration(deploy, name):
    folder = deploy / "prometheus"
    for beside in ("ingest-token", "ca.pem", "hosts.yml"):
        (folder / beside).touch()
    passes("promtool", "check", "config", folder / name)


def test_the_prometheus_rules_fire_when_they_should():
    passes("promtool", "test", "rules", Path(__file__).with_name("kairos.rules.test.yml"))


def test_amtool_accepts_the_configuration():
    passes("amtool", "check-config", ROOT / "deploy/alertmanager/alertmanager.yml")


def test_compose_mounts_what_exists_and_listens_only_on_loopback():
    services = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]
    assert set(services) == {"prometheus", "alertmanager", "grafana"}
    for service in services.values():
        mounts = dict(volume.split(":")[1::-1] for volume in service["volumes"])
        folders = {inside: ROOT / "deploy" / f for inside, f in mounts.items() if f[0] == "."}
        assert all(folder.is_dir() for folder in folders.values())
        assert re.search(r"(listen-address=|HTTP_ADDR': ')127\.0\.0\.1", str(service))
        for inside, name in re.findall(r"--config.file=([\w/]+)/([\w.]+)", str(service)):
            assert (folders[inside] / name).is_file()
    provider = yaml.safe_load((ROOT / "grafana/provisioning/dashboards/kairos.yml").read_text())
    mounted = f"../grafana/dashboards:{provider['providers'][0]['options']['path']}:ro"
    assert mounted in services["grafana"]["volumes"]
