"""The default model, SmolLM2-1.7B-Instruct: where it comes from, and what llama.cpp needs to know about it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodes_library.downloads import HubFile, NotOnHub, Report
from nodes_library.limits import MB
from nodes_library.llama.convert import Conversion

if TYPE_CHECKING:
    from gguf import GGUFWriter
    from numpy.typing import NDArray

NAME = "SmolLM2-1.7B-Instruct"
DOWNLOAD_BYTES = 3_425 * MB
"""At most: the ready GGUF is a third of this."""
MEMORY_BYTES = 3_500 * MB
TEMPLATE = Path(__file__).with_name("smollm.jinja")


def describe(writer: "GGUFWriter", config: dict[str, Any], tokenizer: Path) -> None:
    from gguf import TokenType

    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])

    published = json.loads(tokenizer.read_bytes())
    ids = published["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in published["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in special else TokenType.NORMAL for token in tokens])
    writer.add_token_merges(published["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def interleave_heads(name: str, rows: "NDArray[Any]", config: dict[str, Any]) -> "NDArray[Any]":
    """llama.cpp rotates neighbouring rows of a query or key head; the published weights pair its two halves."""
    if not name.endswith(("attn_q.weight", "attn_k.weight")):
        return rows
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return rows.reshape(-1, 2, half, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


READY = HubFile(f"HuggingFaceTB/{NAME}-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf")
CONVERTED = Conversion(f"HuggingFaceTB/{NAME}", "llama", describe, interleave_heads)


def cached() -> Path | None:
    return CONVERTED.path if CONVERTED.path.is_file() else READY.cached()


def fetch(label: str, report: Report) -> Path:
    """The makers' GGUF or, from a mirror that lacks it, their weights converted here."""
    try:
        return cached() or READY.fetch(label, report)
    except NotOnHub:
        return CONVERTED.fetch(label, report)
