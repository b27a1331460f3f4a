"""The Machine, Session and Fleet dashboards. A host is Prometheus's `instance`."""

import json
from dataclasses import dataclass

from grafana_foundation_sdk.builders import dashboard as build
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from grafana.panels import SOURCE, figure, lines, link, ranking, time_left

HOST = '{instance="$host"}'
HOSTS = '{instance=~"$host"}'
SESSION = '{instance="$host",session="$session"}'
TO_SESSION = link("Open the session", "kairos-session", host="instance", session="session")
TO_MACHINE = link("Open the machine", "kairos-machine", host="instance")
BAD_FROM_ONE = {None: "green", 1.0: "red"}


@dataclass(frozen=True)
class Use:
    title: str
    # The end of the names of its three series: the use, the usual and the threshold.
    series: str
    unit: str


USES = (
    Use("CPU", "cpu_cores", "suffix: cores"),
    Use("Memory", "memory_bytes", "decbytes"),
    Use("Disk writes", "disk_write_bytes_per_second", "Bps"),
    Use("Network", "network_bytes_per_second", "Bps"),
)


def machine() -> build.Dashboard:
    board = _board("Machine", "Who uses what on one host.").with_variable(_host())
    board.annotation(_asks(HOST))
    _rank_sessions(board, HOST, "{{name}}")
    board.with_row(build.Row("Use by session"))
    for use in USES:
        series = {"{{name}}": f"kairos_session_{use.series}{HOST}"}
        board.with_panel(lines(use.title, use.unit, series, stacked=True).data_links([TO_SESSION]))
    disks = 'kairos_host_disk_info{instance="$host",filesystem!="tmpfs"}'
    free = f"kairos_host_disk_free_bytes{HOST}"
    memory = {
        "available": f"kairos_host_memory_available_bytes{HOST}",
        "total": f"kairos_host_memory_total_bytes{HOST}",
        "swap used": f"kairos_host_swap_used_bytes{HOST}",
    }
    return (
        board.with_row(build.Row("Disk and memory"))
        .with_panel(time_left("Disk: time left", free, "{{mount}}"))
        .with_panel(time_left("Memory: time left", memory["available"]))
        .with_panel(
            lines("Free space", "decbytes", {"{{mount}}": f"{free} and on (mount) {disks}"})
        )
        .with_panel(lines("Memory", "decbytes", memory))
    )


def session() -> build.Dashboard:
    sessions = (
        _variable("session", f"query_result(last_over_time(kairos_session_info{HOST}[$__range]))")
        # Shows the name, and selects by the id, which a rename leaves alone.
        .regex(r'/[{,] ?name="(?<text>[^"]*)".*[{,] ?session="(?<value>[^"]*)"/')
    )
    board = _board("Session", "One session's use against its usual, with its asks.")
    board.with_variable(_host()).with_variable(sessions).annotation(_asks(SESSION))
    for use in USES:
        kinds = {"use": "", "usual": "usual_", "threshold": "threshold_"}
        series = {
            k: f"max(kairos_session_{kind}{use.series}{SESSION})" for k, kind in kinds.items()
        }
        board.with_panel(
            lines(use.title, use.unit, series)
            .override_by_name("usual", _dashed("gray"))
            .override_by_name("threshold", _dashed("orange"))
        )
    for count in ("processes", "descriptors", "connections"):
        series = {count: f"max(kairos_session_{count}{SESSION})"}
        board.with_panel(lines(count.capitalize(), "short", series, span=8))
    return board


def fleet() -> build.Dashboard:
    hosts = _host().multi(True).include_all(True).all_value(".*")
    hosts.current(model.VariableOption(text="All", value="$__all"))
    board = _board("Fleet", "Every host, its alerts, and Kairos's own health.").with_variable(hosts)
    # A host that is down has only `up` left, so it is known by what it served earlier.
    known = f"on (instance) last_over_time(kairos_sample_timestamp_seconds{HOSTS}[$__range])"
    asks = 'kairos_asks{{instance=~"$host",state{}}}'
    answered = "sum({}) / (sum({}) > 0)".format(
        asks.format('="answered"'), asks.format('!="observed"')
    )
    urgent = 'sum(kairos_alerts_firing{instance=~"$host",severity=~"high|critical"})'
    free = f"kairos_host_disk_free_bytes{HOSTS} / kairos_host_disk_size_bytes"
    available = f"kairos_host_memory_available_bytes{HOSTS} / kairos_host_memory_total_bytes"
    per_host = {
        "Sessions": ("short", f"count by (instance) (kairos_session_info{HOSTS})"),
        "Fullest disk": ("percentunit", f"max by (instance) (1 - {free})"),
        "Memory used": ("percentunit", f"1 - {available}"),
        "Open alerts": ("short", f"sum by (instance) (kairos_alerts_firing{HOSTS})"),
    }
    (
        board.with_panel(figure("Hosts up", "short", f"sum(up and {known})", {None: "green"}))
        .with_panel(figure("Hosts down", "short", f"sum(1 - (up and {known}))", BAD_FROM_ONE))
        .with_panel(figure("High and critical alerts", "short", urgent, BAD_FROM_ONE))
        .with_panel(figure("Asks answered", "percentunit", answered, {None: "blue"}))
        .with_row(build.Row("Hosts"))
    )
    for title, (unit, query) in per_host.items():
        top = ranking(title, unit, "{{instance}}", f"sort_desc(topk(10, {query}))")
        board.with_panel(top.data_links([TO_MACHINE]))
    _rank_sessions(board, HOSTS, "{{name}} on {{instance}}")
    _add_alerts(board)
    _add_health(board)
    return board


def render_all() -> dict[str, str]:
    """Each file's name and content."""
    files = {}
    for make in (machine, session, fleet):
        board = json.loads(JSONEncoder().encode(make().build()))
        for number, panel in enumerate(board["panels"], 1):
            panel["id"] = number
        # The SDK gives every variable the fields of an interval variable.
        for variable in board["templating"]["list"]:
            for name in ("auto", "auto_count", "auto_min"):
                del variable[name]
        files[f"{make.__name__}.json"] = json.dumps(board, indent=2, sort_keys=True) + "\n"
    return files


def _add_alerts(board: build.Dashboard) -> None:
    sent = f"sum by (outcome) (increase(kairos_notifications_total{HOSTS}[$__rate_interval]))"
    board.with_row(build.Row("Alerts, asks and notifications"))
    for title, series in {
        "Open alerts": {"{{severity}}": f"sum by (severity) (kairos_alerts_firing{HOSTS})"},
        "Stored asks": {"{{state}}": f"sum by (state) (kairos_asks{HOSTS} > 0)"},
        "Notifications": {"{{outcome}}": sent},
    }.items():
        board.with_panel(lines(title, "short", series, span=8, stacked=True))


def _add_health(board: build.Dashboard) -> None:
    board.with_row(build.Row("Watchers and Kairos itself"))
    for title, query in {
        "Watchers that cannot run": f"sum(1 - kairos_watch_up{HOSTS})",
        "Stalled loops": f"sum(kairos_loop_stalled{HOSTS})",
        "Failing collectors": f"sum(1 - kairos_collector_success{HOSTS})",
        "Databases in memory only": f"sum(kairos_database_degraded{HOSTS})",
    }.items():
        board.with_panel(figure(title, "short", query, BAD_FROM_ONE))
    watchers = {"{{watch}} on {{instance}}": f"min by (instance, watch) (kairos_watch_up{HOSTS})"}
    ticks = {"{{loop}}": f"max by (loop) (kairos_loop_duration_seconds{HOSTS})"}
    board.with_panel(lines("Watchers that ran", "bool_yes_no", watchers))
    board.with_panel(lines("Slowest tick of each loop", "s", ticks))


def _rank_sessions(board: build.Dashboard, where: str, legend: str) -> None:
    board.with_row(build.Row("The largest sessions now"))
    for use in USES:
        query = f"sort_desc(topk(10, kairos_session_{use.series}{where}))"
        board.with_panel(ranking(use.title, use.unit, legend, query).data_links([TO_SESSION]))


def _board(name: str, description: str) -> build.Dashboard:
    others = build.DashboardLink("Kairos").type(model.DashboardLinkType.DASHBOARDS).tags(["kairos"])
    return (
        build.Dashboard(f"Kairos: {name}")
        .uid(f"kairos-{name.lower()}")
        .description(description)
        .tags(["kairos"])
        .time("now-3h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.keep_time(True))
        .with_variable(
            build.DatasourceVariable("datasource").label("Data source").type("prometheus")
        )
    )


def _host() -> build.QueryVariable:
    return _variable("host", "label_values(kairos_sample_timestamp_seconds, instance)")


def _variable(name: str, query: str) -> build.QueryVariable:
    return (
        build.QueryVariable(name)
        .label(name.capitalize())
        .datasource(SOURCE)
        .query(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def _asks(where: str) -> build.AnnotationQuery:
    return (
        build.AnnotationQuery()
        .name("Asks")
        .datasource(SOURCE)
        .enable(True)
        .icon_color("purple")
        .expr(f"kairos_session_last_ask_timestamp_seconds{where} * 1000")
        .use_value_for_time(True)
        .title_format("Asked {{name}}")
    )


def _dashed(colour: str) -> list[model.DynamicConfigValue]:
    return [
        model.DynamicConfigValue("color", {"mode": "fixed", "fixedColor": colour}),
        model.DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [10, 10]}),
    ]
