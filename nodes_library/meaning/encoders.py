"""The two models that turn a text into a vector of length one, so that texts of like meaning lie close together."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from nodes_library.downloads import HubFile, Report
from nodes_library.llama.convert import Conversion
from nodes_library.llama.server import LlamaServer

if TYPE_CHECKING:
    from gguf import GGUFWriter

Vectors = NDArray[np.float32]

WIDTH = 384
TEXTS_AT_ONCE = 64


class Encoder(ABC):
    """Making one downloads and loads its model. Every method blocks, and may be called from any thread."""

    most_tokens: int
    """Only this much of a text is read."""

    def __init__(self, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for at in range(0, len(texts), TEXTS_AT_ONCE):
            some = [self.tokens(text) for text in texts[at : at + TEXTS_AT_ONCE]]
            vectors[at : at + len(some)] = self._means(some)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def tokens(self, text: str) -> list[int]:
        readable = text[: self.most_tokens * 20].encode(errors="replace").decode()
        return list(self._tokenizer.encode(readable, padding=None, truncation=Truncation(self.most_tokens)).ids)

    def pieces(self, word: str) -> int:
        """Into how many tokens the model breaks a word: one if it is common."""
        return len(self.tokens(word)) - 2

    def close(self) -> None:  # noqa: B027
        """Give back what the garbage collector cannot."""

    @abstractmethod
    def _means(self, texts: list[list[int]]) -> list[Any]:
        """For each text, the mean of its tokens' vectors."""


class English(Encoder):
    """all-MiniLM-L6-v2, quantised, on onnxruntime."""

    most_tokens = 256
    REPO = "Xenova/all-MiniLM-L6-v2"

    def __init__(self, report: Report) -> None:
        label = "the model that reads English"
        super().__init__(HubFile(self.REPO, "tokenizer.json").fetch(label, report))
        model = HubFile(self.REPO, "onnx/model_quantized.onnx").fetch(label, report)
        # onnxruntime sends telemetry unless told not to: by the variable before it loads, and on Windows by the call.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])

    def _means(self, texts: list[list[int]]) -> list[Any]:
        # The model scales its numbers to each batch, so in company a text's vector would depend on its neighbours.
        return [self._mean(np.array([tokens], np.int64)) for tokens in texts]

    def _mean(self, ids: NDArray[np.int64]) -> Any:
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, feed)[0][0]
        # Leaving out the start and end marks, and giving each token equal weight, tells topics apart better.
        words = tokens[1:-1] if len(tokens) > 2 else tokens
        return (words / np.linalg.norm(words, axis=1, keepdims=True)).mean(axis=0)


def describe_bert(writer: "GGUFWriter", config: dict[str, Any], _tokenizer: Path) -> None:
    from gguf import PoolingType

    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("none")


class Multilingual(Encoder):
    """paraphrase-multilingual-MiniLM-L12-v2, for some fifty languages, on llama.cpp."""

    most_tokens = 128
    MODEL = Conversion("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "bert", describe_bert)

    def __init__(self, report: Report) -> None:
        label = "the model that reads other languages"
        self._model = self.MODEL.fetch(label, report)
        super().__init__(HubFile(self.MODEL.repo, "tokenizer.json").fetch(label, report))
        self._lock = threading.Lock()
        self._server: LlamaServer | None = None

    def close(self) -> None:
        with self._lock:
            if self._server:
                self._server.stop()

    def _means(self, texts: list[list[int]]) -> list[Any]:
        answer = self._running().post("/v1/embeddings", {"input": texts})
        return [row["embedding"] for row in sorted(answer["data"], key=lambda row: row["index"])]

    def _running(self) -> LlamaServer:
        with self._lock:
            if not (self._server and self._server.alive):
                settings = {"embedding": True, "n_ctx": 512, "n_batch": 512, "cache_ram_mib": 0, "fit_params": False}
                threads = {"cpuparams.n_threads": 1, "cpuparams_batch.n_threads": 1}
                self._server = LlamaServer(self._model, settings | threads)
                self._server.wait_until_ready()
            return self._server
