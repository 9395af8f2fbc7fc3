"""The step, or the flow itself, that a form edits."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from builder.edits import Edit, SetSetting, UnsetSetting
from builder.tree import Path, find
from flowloom.editing import Editor


@dataclass
class Target:
    editor: Editor
    step: str | None
    token: str = field(default_factory=lambda: secrets.token_hex(4))
    """Starts its widgets' keys. It outlasts a rename, so that the field being typed in next is not replaced."""
    folds: dict[str, bool] = field(default_factory=dict)
    """The branches that were opened or closed by hand."""

    @property
    def data(self) -> dict[str, Any]:
        document = self.editor.document
        return document if self.step is None else find(document, self.step) or {}

    def key(self, path: Path) -> str:
        return f"{self.token}:{'.'.join(map(str, path))}"

    def apply(self, edit: Edit) -> None:
        self.editor.apply(edit)

    def set(self, path: Path, value: Any) -> None:
        self.apply(SetSetting(step=self.step, path=path, value=value))
        if path == ("id",) and find(self.editor.document, value) and not self.data:
            self.step = value

    def unset(self, path: Path) -> None:
        self.apply(UnsetSetting(step=self.step, path=path))
