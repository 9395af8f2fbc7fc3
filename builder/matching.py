"""Works out which step and branch of one flow became which in another, also when they were renamed."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import regex

from builder import references
from builder.edits.edit import copied
from builder.edits.outline import listed, name_of
from builder.outline import Outline, Place
from builder.tree import Document, StepData, chains
from nodes_library.values import as_text

_NOT_SETTINGS = ("id", "steps", "between")


def own_part(step: StepData) -> StepData:
    """A copy of a step, or of a flow, with its chains emptied."""
    own: StepData = {key: [] if key in ("steps", "between") and listed(value) else value for key, value in step.items()}
    if isinstance(own.get("branches"), list):
        own["branches"] = [own_part(branch) if isinstance(branch, dict) else branch for branch in own["branches"]]
    return copied(own)


class Matching:
    def __init__(self, before: Document, after: Document) -> None:
        self.documents = (before, after)
        self.before, self.after = Outline(before), Outline(after)
        self.became = {old: new for key, old in self.before.by_id.items() if (new := self.after.by_id.get(key))}
        self.was = {new: old for old, new in self.became.items()}
        self._branches: dict[Place, dict[int, int]] = {}
        unmatched = dict.fromkeys(self.before.by_id.keys() ^ self.after.by_id.keys(), "_")
        self._pair(lambda place: (self._neighbours(place), _fingerprint(place, unmatched)))
        self._pair(lambda place: _fingerprint(place, unmatched), only_if_alone=True)
        self._pair_groups()
        self._pair(lambda place: (self._neighbours(place), place.type), alike=_mostly_alike)
        self.renamed = {old.id: new.id for old, new in self.became.items() if old.id != new.id}

    def _pair(
        self,
        key: Callable[[Place], Hashable],
        *,
        alike: Callable[[Place, Place], bool] = lambda *_: True,
        only_if_alone: bool = False,
    ) -> None:
        """Pair the steps that are left over and have the same key, in drawn order."""
        piles: dict[Hashable, tuple[list[Place], list[Place]]] = defaultdict(lambda: ([], []))
        for side, (outline, paired) in enumerate(((self.before, self.became), (self.after, self.was))):
            for place in outline.places:
                if place not in paired:
                    piles[key(place)][side].append(place)
        for olds, news in piles.values():
            if not only_if_alone or len(olds) == len(news) == 1:
                for old, new in zip(olds, news, strict=False):
                    if alike(old, new):
                        self.became[old], self.was[new] = new, old

    def _pair_groups(self) -> None:
        """A group that holds a step of a vanished group of its type is that group."""
        for place in reversed(self.before.places):
            old, new = place.parent, self.became[place].parent if place in self.became else None
            if old and new and old not in self.became and new not in self.was and old.type == new.type:
                self.became[old], self.was[new] = new, old

    def _neighbours(self, place: Place) -> Hashable:
        """Its spot: how far down which chain, counted from the last step that both flows have."""
        outline = self.before if self.before.by_id.get(place.id) is place else self.after
        chain = place.parent.chains[place.chain] if place.parent else outline.chain
        for distance in range(1, min(place.position, 20) + 1):
            if (above := chain[place.position - distance]) in self.became or above in self.was:
                return self.was.get(above, above), distance
        return place.parent and self.was.get(place.parent, place.parent), place.chain, place.position

    def branches(self, old: Place) -> dict[int, int]:
        """For a group that both flows have: each branch's position before, to its position after."""
        if old not in self._branches:
            new = self.became[old]
            olds, news = listed(old.data.get("branches")), listed(new.data.get("branches"))
            named = {name_of(branch): index for index, branch in enumerate(news)}
            wishes = [(index, named.get(name_of(branch))) for index, branch in enumerate(olds)]
            inside = ((step, self.became.get(step)) for chain in old.chains.values() for step in chain)
            wishes += [(step.chain, now.chain) for step, now in inside if now and now.parent is new]
            wishes += [(index, index) for index in range(len(olds)) if not old.chains.get(index)]
            pairs: dict[int, int] = {}
            for was, now in wishes:
                if now is not None and was < len(olds) and now < len(news) and now not in pairs.values():
                    pairs.setdefault(was, now)
            self._branches[old] = pairs
        return self._branches[old]

    def chain_after(self, old: Place, number: int) -> int | None:
        """The number that one of a step's chains has now. None if the chain is gone."""
        if old not in self.became or old.type != self.became[old].type:
            return None
        return self.branches(old).get(number) if "branches" in old.data else number

    def with_removed(self, wanted: Callable[[Place], bool] | None = None) -> Document:
        """The later flow with removed steps back in their places: the `wanted` ones, or all steps and branches."""
        document = copied(self.documents[1])
        twins = dict(zip(self.after.places, Outline(document).places, strict=True))

        def refill(old_chain: list[Place], chain: list[Any]) -> None:
            spots = {id(step): index + 1 for index, step in enumerate(chain)}
            back: dict[int, list[Any]] = defaultdict(list)
            spot = 0
            for old in old_chain:
                if old in self.became:
                    spot = spots.get(id(twins[self.became[old]].data), spot)
                back[spot] += homeless(old)
            chain[:] = back[0] + [each for index, step in enumerate(chain, 1) for each in (step, *back[index])]

        def homeless(old: Place) -> list[Any]:
            """What comes back at this step's spot. The rest goes back into its own chains."""
            if old not in self.became and (wanted is None or wanted(old)):
                shell = own_part(old.data)
                for (_, chain), old_chain in zip(chains(shell), old.chains.values(), strict=False):
                    refill(old_chain, chain)
                return [shell]
            left = []
            for number, old_chain in old.chains.items():
                home = twins[self.became[old]].data if old in self.became else {}
                if (now := self.chain_after(old, number)) is not None:
                    holder = home["branches"][now] if "branches" in old.data else home
                    field = "between" if now and holder is home else "steps"
                    if old_chain and isinstance(holder, dict):
                        refill(old_chain, chain := listed(holder.get(field)))
                        holder.update({field: chain} if chain else {})
                elif wanted is None and isinstance(home.get("branches"), list) and "branches" in old.data:
                    home["branches"].append(branch := own_part(old.data["branches"][number]))
                    refill(old_chain, branch["steps"])
                else:
                    left += [each for step in old_chain for each in homeless(step)]
            return left

        refill(self.before.chain, steps := listed(document.get("steps")))
        return {**document, "steps": steps} if steps else document


def _settings(place: Place) -> StepData:
    return {key: value for key, value in own_part(place.data).items() if key not in _NOT_SETTINGS}


def _fingerprint(place: Place, unmatched: dict[str, str]) -> str:
    """Its settings, with the names of the steps that may have been renamed blanked out."""
    return json.dumps(reading(_settings(place), unmatched), sort_keys=True)


def _mostly_alike(old: Place, new: Place) -> bool:
    first, second = (_words({**_settings(place), "type": ""}) for place in (old, new))
    return bool(first & second) and len(first & second) * 2 >= len(first | second)


def reading(step: StepData, renamed: dict[str, str]) -> StepData:
    """The step as it is written once these other steps are renamed."""
    mentioned = {word: renamed[word] for word in _words(step) if word in renamed} if renamed else {}
    return references.rewrite(step, mentioned) if mentioned else step


def _words(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return {word for each in (value.values() if isinstance(value, dict) else value) for word in _words(each)}
    return set(regex.findall(r"\w+", as_text(value)))
