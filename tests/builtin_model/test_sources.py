"""Naming another model, and naming it wrongly."""

import pytest

from flowloom.builtin_model import BuiltinModel
from flowloom.builtin_model.sources import Source
from nodes_library.downloads import HubFile
from nodes_library.errors import StepError


@pytest.mark.parametrize(
    "typed",
    [
        "maker/Model-1.5B-GGUF/q4/model.gguf",
        ' "maker/Model-1.5B-GGUF/q4/model.gguf"\n',
        "https://huggingface.co/maker/Model-1.5B-GGUF/blob/main/q4/model.gguf",
        "https://huggingface.co/maker/Model-1.5B-GGUF/resolve/main/q4/model.gguf?download=true",
    ],
)
def test_a_hub_file_as_people_paste_it(typed):
    assert Source.parse(typed).place == HubFile("maker/Model-1.5B-GGUF", "q4/model.gguf")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("maker/model", "There is no model file maker/model"),
        ("maker/model/../../x.gguf", "There is no model file"),
        ("m" * 200 + "/" + "m" * 200 + "/x.gguf", "There is no model file"),
        ("nowhere.gguf", "There is no model file nowhere.gguf"),
        (".", "is a folder"),
        ("notes.gguf", "is not a GGUF model"),
        ("断了.gguf", "llama.cpp could not load"),
    ],
)
def test_a_wrong_source_is_refused_and_shown_as_failed(tmp_path, source, said):
    (tmp_path / "notes.gguf").write_text("<html>")
    (tmp_path / "断了.gguf").write_bytes(b"GGUF\x03\0\0\0")
    model = BuiltinModel(tmp_path)
    with pytest.raises(StepError, match=said) as raised:
        model.start(source)
    assert (model.status().state, model.status().text) == ("failed", str(raised.value))
    assert model.pid is None


def test_an_absent_model_states_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    status = BuiltinModel(tmp_path).status()
    assert status.state == "absent"
    assert "3.4 GB" in status.text
    assert status.download_bytes > 1e9 < status.memory_bytes


def test_a_failure_does_not_hide_another_model(tmp_path):
    (tmp_path / "mine.gguf").write_bytes(b"GGUF")
    model = BuiltinModel(tmp_path)
    with pytest.raises(StepError):
        model.prepare("mistyped.gguf")
    assert model.status("mine.gguf").state == "ready"
