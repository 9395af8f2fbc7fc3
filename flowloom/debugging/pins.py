"""Pinned outputs: values that stand in for steps while a flow is designed. They are no part of the flow."""

from typing import TYPE_CHECKING, Any

from builder.engine.likeness import Likeness
from builder.engine.shortcuts import can_be_given
from builder.header import BadInput
from builder.plan import Plan
from builder.tree import Document
from flowloom.debugging.reruns import checked_value
from flowloom.flows import NotFound
from storage.named import NamedStore

if TYPE_CHECKING:
    from flowloom.studio import Studio


class Pins:
    """A flow's pins are stored with the flow as it then was, by which they follow a step that is renamed."""

    def __init__(self, studio: "Studio") -> None:
        self._database, self._safe = studio.database, studio.flows.safe

    def _store(self, flow_id: str) -> NamedStore:
        return NamedStore(self._database, f"pins:{flow_id}")

    def of(self, flow_id: str, document: Document) -> dict[str, Any]:
        """Step id to pinned output. A pin whose step is gone is left out, and is back if the step comes back."""
        stored = self._store(flow_id).all().get("pins")
        if not stored:
            return {}
        if (then := self._safe.opened(stored["document"])) == document:
            return dict(stored["outputs"])
        likeness = Likeness(Plan(then), Plan(document))
        outputs = {now.id: value for old, value in stored["outputs"].items() if (now := likeness.now(old))}
        if len(outputs) == len(stored["outputs"]):
            self._save(flow_id, document, outputs)
        return outputs

    def pin(self, flow_id: str, document: Document, step_id: str, output: Any) -> None:
        place = Plan(document).by_id.get(step_id)
        if place is None:
            raise NotFound(f"The flow has no step '{step_id}' to pin.")
        if not can_be_given(place):
            raise BadInput(f"'{step_id}' has no output of its own to pin. Pin another step.")
        self._save(flow_id, document, {**self.of(flow_id, document), step_id: checked_value(output)})

    def unpin(self, flow_id: str, document: Document, *step_ids: str) -> None:
        outputs = self.of(flow_id, document)
        self._save(flow_id, document, {name: value for name, value in outputs.items() if name not in step_ids})

    def _save(self, flow_id: str, document: Document, outputs: dict[str, Any]) -> None:
        if outputs:
            self._store(flow_id).put("pins", {"document": self._safe.sealed(document), "outputs": outputs})
        else:
            self._store(flow_id).delete("pins")
