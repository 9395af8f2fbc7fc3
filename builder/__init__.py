"""Flow documents and the LangGraph graphs that they compile to. The three builder functions also work alone."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from builder.graphs import create_loop_graph, create_parallel_graph, create_sequential_graph

__all__ = ["create_loop_graph", "create_parallel_graph", "create_sequential_graph"]


def __getattr__(name: str) -> Any:
    # Importing LangGraph takes a second, which reading or checking a flow should not pay.
    if name in __all__:
        from builder import graphs

        return getattr(graphs, name)
    raise AttributeError(f"module 'builder' has no attribute '{name}'")
