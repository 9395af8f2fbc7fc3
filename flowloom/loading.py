"""`load_flow`: a flow as a compiled LangGraph graph, for one's own program. Importing this loads nothing else."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from langgraph.types import Checkpointer

    from builder.graphs import Graph


def load_flow(flow: "str | PathLike[str] | dict[str, Any]", *, checkpointer: "Checkpointer" = None) -> "Graph":
    """`flow` is a file, a saved flow's id or name, `gallery:NAME`, or a flow file's content as a dict.

    It uses the same connections and tools as `flowloom run`, but its runs and chats are kept only by `checkpointer`.
    Raises `FlowloomError` for a flow that cannot be read or has problems.
    """
    import json

    from builder.bundle import CarriedServices
    from builder.checks import gather
    from builder.engine.program import Program
    from builder.flow_file import read_flow
    from builder.standalone.graph import as_graph
    from flowloom.cli.common import FlowArgument, Refused, find_flow
    from flowloom.config import load_config
    from flowloom.studio import Studio
    from nodes_library.errors import FlowloomError

    studio = Studio(load_config())
    try:
        found = (
            FlowArgument("", read_flow(json.dumps(flow))) if isinstance(flow, dict) else find_flow(studio, fspath(flow))
        )
        found.refuse_problems(studio)
    except (Refused, FlowloomError) as error:
        studio.database.close()
        raise error if isinstance(error, FlowloomError) else FlowloomError(error.message) from None
    program = Program(found.document, gather(found.document, studio.flows)[0])
    program.graph  # noqa: B018 - compiling here keeps it off the event loop
    services = CarriedServices(found.document, studio.services)

    async def aclose() -> None:
        await services.aclose()
        await studio.aclose()

    return as_graph(program, services, checkpointer, aclose)
