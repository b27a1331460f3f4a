"""The three kinds of panel that the dashboards are made of."""

from collections.abc import Mapping

from grafana_foundation_sdk.builders import bargauge, prometheus, stat, timeseries
from grafana_foundation_sdk.builders import common as common_builders
from grafana_foundation_sdk.builders.dashboard import DashboardLink, FieldColor, ThresholdsConfig
from grafana_foundation_sdk.models import common, dashboard

SOURCE = common.DataSourceRef(type_val="prometheus", uid="${datasource}")
# A time left of this much or more is shown as "not falling".
FOR_EVER = 30 * 86400


def lines(
    title: str, unit: str, series: Mapping[str, str], span: int = 12, *, stacked: bool = False
) -> timeseries.Panel:
    """`series` gives each legend its query."""
    mode = common.StackingMode.NORMAL if stacked else common.StackingMode.NONE
    legend = (
        common_builders.VizLegendOptions()
        .show_legend(True)
        .display_mode(common.LegendDisplayMode.LIST)
        .placement(common.LegendPlacement.BOTTOM)
    )
    queries = zip("ABCDEF", series.items(), strict=False)
    return (
        timeseries.Panel()
        .title(title)
        .datasource(SOURCE)
        .targets([_query(*each).ref_id(letter).range() for letter, each in queries])
        .unit(unit)
        .min(0)
        .stacking(common_builders.StackingConfig().mode(mode))
        .fill_opacity(40 if stacked else 0)
        .show_points(common.VisibilityMode.NEVER)
        .legend(legend)
        .span(span)
        .height(8)
    )


def ranking(title: str, unit: str, legend: str, query: str, span: int = 6) -> bargauge.Panel:
    return (
        bargauge.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(_query(legend, query).ref_id("A").instant())
        .unit(unit)
        .min(0)
        # Without this, a lone bar has no name.
        .display_name("${__field.displayName}")
        .orientation(common.VizOrientation.HORIZONTAL)
        .display_mode(common.BarGaugeDisplayMode.BASIC)
        .color_scheme(FieldColor().mode(dashboard.FieldColorModeId.FIXED).fixed_color("blue"))
        .reduce_options(_latest())
        .span(span)
        .height(8)
    )


def figure(
    title: str, unit: str, query: str, colours: Mapping[float | None, str], legend: str = ""
) -> stat.Panel:
    """`colours` gives the colour from each value up; None is the lowest."""
    steps = [dashboard.Threshold(value=value, color=colour) for value, colour in colours.items()]
    text = common.BigValueTextMode.VALUE_AND_NAME if legend else common.BigValueTextMode.VALUE
    return (
        stat.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(_query(legend, query).ref_id("A").instant())
        .unit(unit)
        .thresholds(ThresholdsConfig().mode(dashboard.ThresholdsMode.ABSOLUTE).steps(steps))
        .text_mode(text)
        .graph_mode(common.BigValueGraphMode.NONE)
        .reduce_options(_latest())
        .span(6)
        .height(4)
    )


def time_left(title: str, room: str, legend: str = "") -> stat.Panel:
    """How long a gauge of free bytes lasts, at its pace of the last hour."""
    query = f"clamp_max({room} / clamp_min(-deriv({room}[1h]), 0.001), {FOR_EVER})"
    result = dashboard.ValueMappingResult(text="not falling")
    steady = dashboard.ValueMap(options={str(FOR_EVER): result})
    colours: dict[float | None, str] = {None: "red", 1800: "orange", 6 * 3600: "green"}
    return figure(title, "s", query, colours, legend).mappings([steady]).span(12)


def link(title: str, uid: str, **labels: str) -> DashboardLink:
    """From a series to another dashboard, each of whose variables is set from a label."""
    chosen = "".join(f"&var-{name}=${{__field.labels.{label}}}" for name, label in labels.items())
    return DashboardLink(title).url(
        f"/d/{uid}?${{__url_time_range}}&${{datasource:queryparam}}{chosen}"
    )


def _query(legend: str, expression: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(SOURCE).expr(expression).legend_format(legend)


def _latest() -> common_builders.ReduceDataOptions:
    return common_builders.ReduceDataOptions().calcs(["lastNotNull"])
