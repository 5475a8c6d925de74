"""Weirgate's own models as a careful user would run them: int8, in ONNX Runtime and OpenVINO.

ONNX Runtime gets a fused graph and dynamic quantization, and OpenVINO NNCF's static quantization.
Both run in the caller's process. The converted files are kept in `target/peers`.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import nncf
import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import (
    AutoModelForQuestionAnswering,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from weirgate_process import ROOT

ENTAIL, SPAN = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "deepset/roberta-base-squad2"
HEADS = {ENTAIL: AutoModelForSequenceClassification, SPAN: AutoModelForQuestionAnswering}
FOLDER = ROOT / "target/peers"
THREADS = len(os.sched_getaffinity(0))
SAMPLE_ROWS = 12

# Runs a model on a pair of texts.
Pass = Callable[[str, str], object]


def convert(name: str, ids_of: Callable[[str, str], Any], onnx_file: Path, ir_file: Path) -> None:
    model = HEADS[name].from_pretrained(name, attn_implementation="eager", dtype="float32").eval()
    lines = (ROOT / "eval/news.jsonl").read_text().splitlines()[:SAMPLE_ROWS]
    sample = [ids_of(json.loads(line)["request"]["text"], "What happened?") for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        plain, fused = f"{folder}/plain.onnx", f"{folder}/fused.onnx"
        names = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "tokens"}}}
        example = (torch.from_numpy(sample[0]),)
        torch.onnx.export(model, example, plain, opset_version=17, dynamo=False, **names)
        optimize_model(plain, "bert", num_heads=12, hidden_size=768).save_model_to_file(fused)
        quantize_dynamic(fused, onnx_file, extra_options={"DefaultTensorType": 1})
        quantized = nncf.quantize(
            openvino.convert_model(plain),
            nncf.Dataset(sample),
            model_type=nncf.ModelType.TRANSFORMER,
            subset_size=SAMPLE_ROWS,
        )
        openvino.save_model(quantized, ir_file, compress_to_fp16=False)


def passes(name: str) -> dict[str, Pass]:
    """By the runtime's name. A pair that is too long for the model is cut, which only helps it."""
    tokenizer = AutoTokenizer.from_pretrained(name)

    def ids_of(first: str, second: str) -> Any:
        pair = tokenizer(first, second, truncation=True, max_length=512, return_tensors="np")
        return pair["input_ids"]

    onnx_file, ir_file = (FOLDER / f"{name.split('/')[1]}.{kind}" for kind in ("onnx", "xml"))
    if not ir_file.exists():
        FOLDER.mkdir(exist_ok=True)
        with redirect_stdout(sys.stderr):
            convert(name, ids_of, onnx_file, ir_file)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(onnx_file, options)
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": THREADS}
    compiled = openvino.Core().compile_model(ir_file, "CPU", settings)
    return {
        "ONNX Runtime": lambda *pair: session.run(None, {"ids": ids_of(*pair)}),
        "OpenVINO": lambda *pair: compiled(ids_of(*pair)),
    }
