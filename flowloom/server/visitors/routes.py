"""The addresses under a link. Each takes the link's token, and a chat's also the visitor's own secret."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Header, HTTPException, Request
from pydantic import BaseModel, JsonValue
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.types import ASGIApp

from builder.header import BadInput
from flowloom.canvas.view import flow_view
from flowloom.flows import NotFound
from flowloom.results import edited_value
from flowloom.runner import Overloaded
from flowloom.server.downloads import flow_file, folder_of, stored_file
from flowloom.server.json_api import BodyLimit, json_app, json_router, refusal
from flowloom.server.streams import EventStream
from flowloom.server.visitors.turns import follow, templates, turn_html
from flowloom.sharing.links import LINK_PATH, Link, Links
from flowloom.sharing.visits import Visit, Visits
from flowloom.studio import Studio
from flowloom.transfer import bundle_text
from nodes_library.questions import Answer
from storage.database import StorageError

_LONGEST_MESSAGE = 20_000
_LARGEST_BODY = 250_000
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'"
    ),
    "X-Robots-Tag": "noindex",
}

router = json_router(prefix=LINK_PATH.rstrip("/"))


class Message(BaseModel):
    message: str
    inputs: dict[str, JsonValue] = {}


class Verdict(BaseModel):
    question: str
    approved: bool
    edited: str | None = None


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


Application = Annotated[Studio, Depends(_studio)]


async def _link(token: str, studio: Application) -> Link:
    return await studio.database.call(studio.part(Links).opened_by, token)


OpenLink = Annotated[Link, Depends(_link)]


async def _visit(link: OpenLink, x_chat: Annotated[str, Header()] = "") -> Visit:
    return Visit.of(link, x_chat)


OwnChat = Annotated[Visit, Depends(_visit)]


def create_app(studio: Studio) -> ASGIApp:
    app = json_app()
    app.state.studio = studio
    app.include_router(router)
    app.add_exception_handler(StorageError, _out_of_order)
    app.add_exception_handler(Overloaded, _busy)
    return BodyLimit(app, _LARGEST_BODY)


async def _out_of_order(*_: object) -> Response:
    """The error's own words name the database."""
    return Response('{"error": "This chat is out of order. Try again later."}', 503, media_type="application/json")


async def _busy(request: Request, error: Any) -> Response:
    """The error's own words are for the owner."""
    wait = {"Retry-After": str(error.retry_after)}
    return refusal(request.scope["path"], 429, "This chat is busy. Try again in a moment.", wait)


@router.get("/assets/{name}")
def asset(name: str) -> Response:
    if name not in (assets := _assets()):
        raise NotFound("There is no such file.")
    return FileResponse(assets[name], headers={"Cache-Control": "max-age=600"})


def _assets() -> dict[str, Path]:
    return {
        **{path.name: path for path in Path(__file__).with_name("static").iterdir()},
        "canvas-bundle.js": next((folder_of("flowloom.canvas") / "bundle").glob("canvas-*.js")),
        "icons.woff2": next((folder_of("streamlit") / "static/static/media").glob("MaterialSymbols-Rounded*")),
    }


@router.get("/{token}")
def page(token: str, studio: Application) -> Response:
    try:
        link = studio.part(Links).opened_by(token)
    except NotFound as error:
        return HTMLResponse(templates.get_template("gone.html").render(why=str(error)), 404, _PAGE_HEADERS)
    header = studio.part(Visits).program(link).plan.header
    fields = [(field, None if field.default is None else field.read(field.default)) for field in header.inputs]
    html = templates.get_template("page.html").render(link=link, flow=header, fields=fields)
    return HTMLResponse(html, headers=_PAGE_HEADERS)


@router.get("/{token}/file")
def download(link: OpenLink, studio: Application) -> Response:
    if not link.rules.offer_file:
        raise NotFound("This link does not offer its flow file.")
    name = studio.part(Visits).program(link).plan.header.name
    return flow_file(name, bundle_text(studio, *studio.history.runs.snapshot(link.snapshot)))


@router.get("/{token}/canvas")
def drawing(link: OpenLink, studio: Application) -> dict[str, Any]:
    if not link.rules.show_canvas:
        raise NotFound("This link does not show its canvas.")
    return flow_view(studio.part(Visits).program(link).plan.document, private=not link.rules.show_details)


@router.get("/{token}/turns")
def list_turns(visit: OwnChat, studio: Application) -> list[str]:
    return [turn_html(studio, visit, run) for run in studio.part(Visits).runs(visit)]


@router.post("/{token}/turns")
async def send(body: Message, visit: OwnChat, studio: Application) -> dict[str, Any]:
    if not body.message.strip():
        raise BadInput("Type a message first.")
    if len(body.message) + sum(len(str(value)) for value in body.inputs.values()) > _LONGEST_MESSAGE:
        raise HTTPException(413, f"The message is past the limit of {_LONGEST_MESSAGE:,} characters. Make it shorter.")
    return await _turn(studio, visit, await studio.part(Visits).send(visit, body.message, body.inputs))


@router.get("/{token}/turns/{run_id}/events")
async def events(run_id: str, visit: OwnChat, studio: Application) -> Response:
    return EventStream(follow(studio, visit, await studio.database.call(studio.part(Visits).run, visit, run_id)))


@router.get("/{token}/turns/{run_id}/files/{file_id}")
def download_file(run_id: str, file_id: str, visit: OwnChat, studio: Application) -> Response:
    result = studio.history.result(studio.part(Visits).run(visit, run_id).id)
    return stored_file(studio, file_id, result.files)


@router.post("/{token}/turns/{run_id}/answer")
async def answer(run_id: str, body: Verdict, visit: OwnChat, studio: Application) -> dict[str, Any]:
    visits = studio.part(Visits)
    question = await visits.question(visit, run_id, body.question)
    value = None if body.edited is None else edited_value(question, body.edited)
    await visits.answer(visit, run_id, question.id, Answer(approved=body.approved, value=value))
    return await _turn(studio, visit, run_id)


@router.post("/{token}/turns/{run_id}/stop")
async def stop(run_id: str, visit: OwnChat, studio: Application) -> dict[str, Any]:
    await studio.part(Visits).stop(visit, run_id)
    return await _turn(studio, visit, run_id)


async def _turn(studio: Studio, visit: Visit, run_id: str) -> dict[str, Any]:
    html = await asyncio.to_thread(lambda: turn_html(studio, visit, studio.part(Visits).run(visit, run_id)))
    return {"run": run_id, "turn": html}
