"""Links: publish, list and revoke them."""

from fastapi import Request
from pydantic import BaseModel, Field

from flowloom.api.gate import FullKey
from flowloom.server.json_api import json_router
from flowloom.sharing.links import Link, Links, Rules

router = json_router(prefix="/api", tags=["Links"])


class PublishedLink(BaseModel):
    id: str
    url: str = Field(description="Anyone who has it can chat.")
    published: float = Field(description="Seconds since 1970.")
    rules: Rules


def _described(request: Request, link: Link) -> PublishedLink:
    url = str(request.base_url.replace(path=link.path))
    return PublishedLink(id=link.id, url=url, published=link.published, rules=link.rules)


@router.post("/flows/{flow_id}/links", status_code=201)
def publish_flow(flow_id: str, request: Request, studio: FullKey, rules: Rules | None = None) -> PublishedLink:
    """Makes a chat page for the flow as it is now, and offers that version as an MCP tool."""
    return _described(request, studio.part(Links).publish(flow_id, rules))


@router.get("/flows/{flow_id}/links")
def list_links(flow_id: str, request: Request, studio: FullKey) -> list[PublishedLink]:
    return [_described(request, link) for link in studio.part(Links).of(studio.flows.get(flow_id).id)]


@router.delete("/links/{link_id}", status_code=204)
def revoke_link(link_id: str, studio: FullKey) -> None:
    studio.part(Links).revoke(link_id)
