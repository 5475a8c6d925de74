"""RoBERTa-base beside ONNX Runtime, with its graph fused and its weights in dynamic int8."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from classify import NEWS
from timing import compare_times
from weirgate_process import ROOT, Weirgate

MODEL = "deepset/roberta-base-squad2"
QUANTIZED = ROOT / "target/roberta-int8.onnx"
QUESTION = "What happened after the announcement?"


def peer_session() -> Any:
    if not QUANTIZED.exists():
        with tempfile.TemporaryDirectory() as folder:
            model = AutoModelForQuestionAnswering.from_pretrained(
                MODEL, attn_implementation="eager"
            ).eval()
            plain, fused, axes = (
                f"{folder}/plain.onnx",
                f"{folder}/fused.onnx",
                {"ids": {1: "tokens"}},
            )
            sample = (torch.full((1, 8), 1000),)
            torch.onnx.export(
                model,
                sample,
                plain,
                input_names=["ids"],
                dynamic_axes=axes,
                opset_version=17,
                dynamo=False,
            )
            optimize_model(plain, "bert", num_heads=12, hidden_size=768).save_model_to_file(fused)
            quantize_dynamic(fused, QUANTIZED, extra_options={"DefaultTensorType": 1})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(QUANTIZED, options)


def own_pass(process: subprocess.Popen[str], tokens: int, _round: int) -> None:
    assert process.stdin and process.stdout
    print(tokens, file=process.stdin, flush=True)
    assert int(process.stdout.readline()) == tokens


def peer_pass(session: Any, tokens: int, _round: int) -> None:
    session.run(None, {"ids": np.arange(1000, 1000 + tokens)[None]})


def main() -> None:
    session, tokenizer = peer_session(), AutoTokenizer.from_pretrained(MODEL)
    command = ["cargo", "run", "--quiet", "--release", "--example", "forward", MODEL]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for tokens in (32, 128, 384):
            rivals = partial(own_pass, process, tokens), partial(peer_pass, session, tokens)
            compare_times(f"forward pass, {tokens} tokens", "ONNX Runtime", 40, *rivals)

    text = " ".join(NEWS[:2])

    def peer_answer(_round: int) -> object:
        return session.run(
            None, {"ids": tokenizer(QUESTION, text, return_tensors="np")["input_ids"]}
        )

    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder)) as server:
        server.wait_for_log("verify are loaded")
        key, body = (
            server.customer(unmetered=True, tier_override=4)[1],
            {"text": text, "question": QUESTION},
        )

        def own_answer(_round: int) -> object:
            return server.call(key, "POST /v1/decision-machine-1/answer", body).json()["answer"]

        compare_times(
            "answer over HTTP, two paragraphs", "ONNX Runtime", 40, own_answer, peer_answer
        )


if __name__ == "__main__":
    main()
