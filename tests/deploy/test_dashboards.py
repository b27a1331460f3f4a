import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlencode

import pytest

from grafana.boards import render_all
from tests.support.hurry import QUICK
from tests.support.servers import Server, start_prometheus
from tests.support.settings import merged
from tests.support.tools import agent_cli, free_port, program
from tests.support.waiting import wait_for

FOLDER = Path(__file__).parents[2] / "grafana" / "dashboards"
BOARDS = {path.name: json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
# Calm at first, so that it has a usual.
WRITER = "sleep 20; while :; do head -c 4000000 /dev/zero > junk; sync junk; sleep 0.2; done"

# Grafana's types are written for its own code, so its enums are widened to their JSON values.
TYPES = """
import type {{ Dashboard }} from "{types}/raw/dashboard/x/types.gen";
import type * as timeseries from "{types}/raw/composable/timeseries/panelcfg/x/types.gen";
import type * as stat from "{types}/raw/composable/stat/panelcfg/x/types.gen";
import type * as bargauge from "{types}/raw/composable/bargauge/panelcfg/x/types.gen";
type Json<T> = T extends string ? `${{T}}` : T extends number ? number
  : T extends object ? {{ [K in keyof T]: Json<T[K]> }} : T;
"""


def test_the_committed_json_is_what_the_code_makes():
    committed = {path.name: path.read_text() for path in FOLDER.glob("*.json")}
    assert committed == render_all(), "run `make dashboards`"


def test_links_lead_to_dashboards_and_variables_that_exist():
    variables = {b["uid"]: {v["name"] for v in b["templating"]["list"]} for b in BOARDS.values()}
    links = re.findall(r'"/d/([\w-]+)\?([^"]*)"', json.dumps(BOARDS))
    assert {uid for uid, _ in links} == {"kairos-session", "kairos-machine"}
    for uid, query in links:
        assert {"datasource", *re.findall(r"var-(\w+)", query)} == variables[uid]


def schema_errors(boards, folder):
    tsc = agent_cli("typescript", "tsc")
    types = tsc.parents[3] / "grafana-schema/node_modules/@grafana/schema/dist/types"
    lines = [TYPES.format(types=types)]
    for n, board in enumerate(boards):
        # The fields of a Prometheus annotation are its data source's, which the schema leaves open.
        own = ("expr", "titleFormat", "useValueForTime")
        marks = [{k: v for k, v in a.items() if k not in own} for a in annotations(board)]
        whole = board | {"annotations": {"list": marks}}
        lines.append(f"const board{n}: Json<Dashboard> = {json.dumps(whole, indent=1)};")
        for panel in (panel for panel in board["panels"] if panel["type"] != "row"):
            name, kind = f"{n}_{panel['id']}", panel["type"]
            lines.append(f"const o{name}: Json<{kind}.Options> = {json.dumps(panel['options'])};")
            if custom := panel["fieldConfig"]["defaults"].get("custom"):
                lines.append(f"const c{name}: Json<{kind}.FieldConfig> = {json.dumps(custom)};")
    (folder / "boards.ts").write_text("\n".join(lines))
    command = [tsc, "--noEmit", "--strict", "--skipLibCheck", "boards.ts"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_the_json_fits_grafanas_own_schema_which_refuses_a_wrong_one(tmp_path):
    assert schema_errors(BOARDS.values(), tmp_path) == ""
    wrong = json.loads(json.dumps(BOARDS["fleet.json"]).replace('"absolute"', '"absolut"'))
    assert "absolut" in schema_errors([wrong], tmp_path)


def annotations(board):
    return board["annotations"].get("list", [])


def start_victoria_metrics(kairos, config):
    address = f"127.0.0.1:{free_port()}"
    command = [
        program("victoria-metrics"),
        f"-httpListenAddr={address}",
        f"-storageDataPath={kairos.root / 'victoria'}",
        f"-promscrape.config={config}",
        # It has no use for the sections on rules and alerting.
        "-promscrape.config.strictParse=false",
        "-search.latencyOffset=1s",
        "-search.disableCache",
        "-loggerLevel=ERROR",
    ]
    return Server(address, kairos.spawn(command))


def answer(server, query, session):
    known = {"$host": "127.0.0.1:24767", "$session": session, "$__range": "3h"}
    for name, value in (known | {"$__rate_interval": "1m"}).items():
        query = query.replace(name, value)
    if labels := re.fullmatch(r"label_values\((.*), (\w+)\)", query):
        return server.json(f"/api/v1/label/{labels[2]}/values?match[]={labels[1]}")["data"]
    query = re.sub(r"^query_result\((.*)\)$", r"\1", query)
    found = server.json(f"/api/v1/query?{urlencode({'query': query})}")["data"]["result"]
    return [series for series in found if series["value"][1] != "NaN"]


@pytest.mark.timeout(400)
def test_every_query_returns_data_during_an_incident(own_network, kairos, deploy):
    quick = merged(QUICK, {"unusual_use": {"usuals": {"recent": "4s"}, "windows": {"hour": "10s"}}})
    watch = {"id": "queue", "type": "command", "command": "true"}
    kairos.configure(**quick, listen="127.0.0.1:24767", watches=[watch])
    kairos.start()
    config = deploy / "prometheus" / "prometheus.yml"
    servers = [start_victoria_metrics(kairos, config), start_prometheus(kairos, config)]
    kairos.session("api", "sh", "-c", WRITER)
    [ask] = wait_for(lambda: kairos.json("asks"), "the ask")
    kairos.run("reply", ask["code"], "it is intended")

    variables = [
        v for b in BOARDS.values() for v in b["templating"]["list"] if v["type"] == "query"
    ]
    queries = {variable["query"] for variable in variables}
    for board in BOARDS.values():
        targets = [target for panel in board["panels"] for target in panel.get("targets", [])]
        queries |= {each["expr"] for each in (*targets, *annotations(board))}
    assert len(queries) > 50
    for server in servers:
        empty = set(queries)

        def all_answered(server=server, empty=empty):
            empty -= {query for query in empty if answer(server, query, ask["session"])}
            return not empty

        try:
            wait_for(all_answered, seconds=120)
        except AssertionError:
            pytest.fail(f"no data from {server.process.args[0]} for {empty}")

    [sessions] = [variable for variable in variables if variable["name"] == "session"]
    [series] = answer(servers[1], sessions["query"], "")
    as_grafana_writes_it = "{" + ",".join(f'{k}="{v}"' for k, v in series["metric"].items()) + "}"
    choice = re.search(sessions["regex"][1:-1].replace("(?<", "(?P<"), as_grafana_writes_it)
    assert choice.groupdict() == {"text": "api", "value": ask["session"]}
