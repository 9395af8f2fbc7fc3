"""Document collections as folders, which the environment names."""

from pathlib import Path

from builder.standalone.environment import Environment, folder_variable
from nodes_library.documents.index import Index
from nodes_library.documents.searcher import Searcher
from nodes_library.errors import StepError
from nodes_library.meaning.service import Meaning


class Folders(Searcher):
    def __init__(self, meaning: Meaning, environment: Environment) -> None:
        super().__init__(meaning)
        self._environment = environment

    async def index(self, collection: str) -> Index:
        variable = folder_variable(collection)
        if folder := self._environment.get(variable):
            self.folders[collection] = self._environment.folder / Path(folder)
        cure = f"Set {variable} to a folder that holds them."
        if collection not in self.folders:
            raise StepError(f"The documents of '{collection}' are not part of this export. {cure}", final=True)
        try:
            index = await super().index(collection)
        except OSError as error:
            raise StepError(
                f"The documents of '{collection}' cannot be read: {error.strerror}. {cure}", final=True
            ) from None
        if not index.documents:
            raise StepError(
                f"{self.folders[collection]} has none of the documents of '{collection}'. {cure}", final=True
            )
        return index
