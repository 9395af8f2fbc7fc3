"""Makes a Langflow flow of a benchmark's model steps, templates and groups. It runs in Langflow's environment.

Standard input is a JSON object with `document`, `components` and `model`, the model step's settings.
"""

import json
import sys
from typing import Any

from lfx.base.prompts.api_utils import process_prompt_template
from lfx.graph import flow_builder

Port = tuple[str, str]
"""A node's id, and the name of one of its outputs."""

given = json.load(sys.stdin)
made = flow_builder.empty_flow(given["document"]["name"])


def place(component: str, name: str, settings: dict[str, Any], wires: dict[str, Port]) -> str:
    flow_builder.add_component(made, component, given["components"], name)
    node = made["data"]["nodes"][-1]["data"]["node"]
    for field, value in settings.items():
        node["template"][field] |= {"value": value, "load_from_db": False}
    if "template" in settings:
        process_prompt_template(settings["template"], "template", node["custom_fields"], node["template"])
    for field, port in wires.items():
        flow_builder.add_connection(made, *port, name, field)
    return name


def after(ports: list[Port], steps: list[dict[str, Any]]) -> list[Port]:
    """A group leaves a port for each branch, and the template that follows joins them."""
    for step in steps:
        if step["type"] == "parallel":
            ports = [port for branch in step["branches"] for port in after(ports, branch["steps"])]
        elif step["type"] == "llm":
            settings = given["model"] | {"model_name": step["model"], "stream": given["document"].get("stream", False)}
            component, wires = "ext:openai:OpenAIModelComponent@official", {"input_value": ports[0]}
            ports = [(place(component, f"OpenAIModel-{step['id']}", settings, wires), "text_output")]
        else:
            wires = {f"part{number}": port for number, port in enumerate(ports)}
            settings = {"template": " ".join(f"{{{name}}}" for name in wires)}
            ports = [(place("Prompt Template", f"Prompt Template-{step['id']}", settings, wires), "prompt")]
    return ports


[answer] = after([(place("ChatInput", "ChatInput-in", {}, {}), "message")], given["document"]["steps"])
place("ChatOutput", "ChatOutput-out", {}, {"input_value": answer})
flow_builder.layout_flow(made)
print(json.dumps(made))
