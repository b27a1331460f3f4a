"""`/api/v1/runs`. A request can name a workflow and give it values, but never says what it does."""

from typing import Annotated

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, ConfigDict, Field

from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page, json_response
from kairos_responder.workflows.runs import Run, RunDetail, RunState
from kairos_responder.workflows.service import Workflows


class RunQuery(Page):
    workflow: Annotated[str, Field(max_length=100)] | None = None
    state: RunState | None = None


class RunPath(BaseModel):
    run: int = Field(ge=0, le=2**53)


class NewRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    workflow: str = Field(max_length=300)
    alert: dict[str, Annotated[str, Field(max_length=100_000)]] = Field(
        default_factory=dict, max_length=100, description="A sample alert's fields."
    )


def run_routes(workflows: Workflows) -> APIBlueprint:
    routes = APIBlueprint("workflow_runs", __name__, url_prefix="/api/v1")

    def acted(run: Run, status: int = 200) -> Response:
        workflows.wake()
        return json_response(run, status)

    @routes.get("/runs")
    @returns(list[Run])
    def list_runs(query: RunQuery) -> Response:
        """Workflow runs, newest first."""
        found = workflows.store.list(query.workflow, query.state, query.limit + 1, query.offset)
        return query.respond(found)

    @routes.post("/runs")
    @returns(Run, 201)
    def start_run(body: NewRun) -> Response:
        """Start a workflow by hand."""
        return acted(workflows.control.start(body.workflow, body.alert), 201)

    @routes.get("/runs/<int:run>")
    @returns(RunDetail)
    def show_run(path: RunPath) -> Response:
        """A run, with its alert and its steps."""
        return json_response(workflows.store.detail(path.run))

    @routes.post("/runs/<int:run>/resume")
    @returns(Run)
    def resume_run(path: RunPath) -> Response:
        """Go on with a run that failed, was interrupted or was cancelled."""
        return acted(workflows.control.resume(path.run))

    @routes.post("/runs/<int:run>/cancel")
    @returns(Run)
    def cancel_run(path: RunPath) -> Response:
        """End a run, and the processes of its step."""
        return acted(workflows.control.cancel(path.run))

    return routes
