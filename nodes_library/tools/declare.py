"""The `@tool` decorator, which makes a tool from a typed function."""

import asyncio
import inspect
from collections.abc import Callable
from functools import cached_property, partial
from typing import Annotated, Any, NotRequired, get_args, get_origin, get_type_hints, overload

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict

from nodes_library.errors import StepError
from nodes_library.step import Step
from nodes_library.tools.arguments import bad_arguments, given
from nodes_library.tools.schemas import plain
from nodes_library.tools.tool import Tool, check_name
from nodes_library.values import shorten

Function = Callable[..., Any]


@overload
def tool(
    function: Function, /, *, name: str | None = None, group: str = "Other", safe_to_repeat: bool = False
) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, group: str = "Other", safe_to_repeat: bool = False
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None, /, *, name: str | None = None, group: str = "Other", safe_to_repeat: bool = False
) -> Any:
    """Make a tool whose description is the function's docstring and whose parameters are the function's.

    `Annotated[str, "What it is"]` describes a parameter. One named `step` receives the running step instead of an
    argument. A function that is not async runs in a thread. Say `safe_to_repeat=True` if it changes nothing, so that
    it needs no person to go on after a crash.
    """
    if function is None:
        return partial(tool, name=name, group=group, safe_to_repeat=safe_to_repeat)
    name = check_name(name or function.__name__)
    if not function.__doc__:
        raise TypeError(f"The tool '{name}' needs a docstring: it tells a model when to use it.")
    declared = _Declared(
        name, " ".join(function.__doc__.split()), {}, _Call(name, function), group, None, safe_to_repeat
    )
    del vars(declared)["parameters"]
    return declared


class _Declared(Tool):
    """Builds its schema when that is first read, which keeps start-up quick."""

    @cached_property
    def parameters(self) -> dict[str, Any]:
        assert isinstance(self.call, _Call)
        return self.call.schema


class _Call:
    def __init__(self, name: str, function: Function) -> None:
        self.name = name
        self.function = function
        self.signature = inspect.signature(function)

    @cached_property
    def checker(self) -> TypeAdapter[dict[str, Any]]:
        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in self.signature.parameters.items():
            if name != "step":
                hint = _described(hints.get(name, str))
                fields[name] = hint if parameter.default is parameter.empty else NotRequired[hint]
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return TypeAdapter(with_config(config)(TypedDict("Arguments", fields)))  # type: ignore[operator]

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema = plain(self.checker.json_schema())
        for name, field in schema["properties"].items():
            if (default := self.signature.parameters[name].default) not in (inspect.Parameter.empty, None, ""):
                field["default"] = to_jsonable_python(default)
        return schema

    async def __call__(self, step: Step, arguments: dict[str, Any]) -> Any:
        try:
            values = self.checker.validate_python(given(self.name, self.schema, arguments))
        except ValidationError as error:
            faults = [
                f"'{'.'.join(map(str, fault['loc']))}' is '{shorten(fault['input'])}', but "
                + fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
                for fault in error.errors()
            ]
            raise bad_arguments(self.name, faults) from None
        if "step" in self.signature.parameters:
            values["step"] = step
        if inspect.iscoroutinefunction(self.function):
            result = await self.function(**values)
        else:
            result = await asyncio.to_thread(self.function, **values)
        try:
            return to_jsonable_python(result, inf_nan_mode="null")
        except ValueError:
            raise StepError(f"The tool '{self.name}' gave a result that is not JSON.", final=True) from None


def _described(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        for note in reversed(get_args(hint)[1:]):
            if isinstance(note, str):
                return Annotated[hint, Field(description=note)]
    return hint
