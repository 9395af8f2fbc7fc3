"""The tool that searches the sample collection. Each of the user's own collections gets one like it."""

from typing import Annotated, Any

from nodes_library.documents import sample
from nodes_library.step import Step
from nodes_library.tools.declare import tool


@tool(group="Documents", safe_to_repeat=True)
async def search_shop_handbook(
    step: Step, query: Annotated[str, "A question, or the words to look for"]
) -> list[dict[str, Any]]:
    """Search the sample shop's handbook: delivery, warranty, care of products. Gives passages with their source."""
    return await step.services.library.search(step, sample.NAME, query, 4)
