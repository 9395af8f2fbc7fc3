"""Turns a published model (config, tokenizer and safetensors weights) into an 8-bit GGUF for llama.cpp."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nodes_library.downloads import HubFile, Progress, Report, cache_folder, making, need_space

if TYPE_CHECKING:
    from gguf import GGUFWriter
    from numpy.typing import NDArray

ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Conversion:
    repo: str
    architecture: str
    """llama.cpp's name for the kind of model."""
    describe: Callable[["GGUFWriter", dict[str, Any], Path], None]
    """Writes what is particular to that kind, given the model's config and the path of its tokenizer."""
    arrange: Callable[[str, "NDArray[Any]", dict[str, Any]], "NDArray[Any]"] = lambda name, rows, config: rows
    """Puts a tensor's rows in the order that llama.cpp expects."""

    @property
    def path(self) -> Path:
        return cache_folder() / self.repo / "converted-q8_0.gguf"

    def fetch(self, label: str, report: Report) -> Path:
        """The GGUF, downloaded and converted if need be. Blocks. The large original is not kept."""
        if self.path.is_file():
            return self.path
        original = HubFile(self.repo, "model.safetensors")
        with making(self.path, label, report) as partial:
            if partial:
                config = json.loads(HubFile(self.repo, "config.json").fetch(label, report).read_bytes())
                tokenizer = HubFile(self.repo, "tokenizer.json").fetch(f"the word list of {label}", report)
                weights = original.fetch(label, report)
                need_space(partial.parent, weights.stat().st_size * 6 // 10)
                self._write(
                    partial,
                    config,
                    tokenizer,
                    weights,
                    lambda done: report(Progress("converting", done, f"Preparing {label}: {done:.0%}")),
                )
        original.path.unlink(missing_ok=True)
        return self.path

    def _write(
        self, target: Path, config: dict[str, Any], tokenizer: Path, weights: Path, report: Callable[[float], None]
    ) -> None:
        """Holds one tensor in memory at a time."""
        import gguf
        import numpy as np
        from gguf.utility import SafetensorsLocal

        kinds = gguf.GGMLQuantizationType
        layers = config["num_hidden_layers"]
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[self.architecture.upper()], layers)
        writer = gguf.GGUFWriter(target, self.architecture)
        writer.add_name(self.repo.partition("/")[2])
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_block_count(layers)
        writer.add_vocab_size(config["vocab_size"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        self.describe(writer, config, tokenizer)

        plan = []
        for source, tensor in SafetensorsLocal(weights).tensors.items():
            name = names.get_name(source, try_suffixes=(".weight", ".bias"))
            if name and not source.startswith("pooler."):
                exact = len(tensor.shape) == 1 or name.startswith(("position_embd", "token_types"))
                kind = kinds.F32 if exact else kinds.Q8_0
                shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
                writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
                plan.append((name, tensor, kind))
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for done, (name, tensor, kind) in enumerate(plan):
                report(done / len(plan))
                stored = np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
                rows = np.atleast_2d(self.arrange(name, stored, config))
                pieces = [
                    gguf.quantize(gguf.dequantize(rows[at : at + ROWS_AT_ONCE], kinds[tensor.dtype]), kind)
                    for at in range(0, len(rows), ROWS_AT_ONCE)
                ]
                writer.write_tensor_data(np.concatenate(pieces))
        finally:
            writer.close()
