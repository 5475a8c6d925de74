"""Transcription over HTTP, beside faster-whisper in process: the same model, int8, greedy.

Run: scripts/python peers python bench/transcribe.py [FILE...]
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from faster_whisper import WhisperModel

from timing import compare_times
from weirgate_process import ROOT, Weirgate

CONVERTED = ROOT / "target/whisper-base-ct2"


def peer_model() -> WhisperModel:
    if not CONVERTED.exists():
        options = ["--model", "openai/whisper-base", "--copy_files", "tokenizer.json"]
        subprocess.run(
            ["ct2-transformers-converter", *options, "--output_dir", str(CONVERTED)], check=True
        )
    return WhisperModel(
        str(CONVERTED), "cpu", compute_type="int8", cpu_threads=len(os.sched_getaffinity(0))
    )


def by_peer(model: WhisperModel, file: Path, _round: int) -> str:
    segments, _ = model.transcribe(
        str(file), beam_size=1, temperature=0, condition_on_previous_text=False
    )
    return "".join(segment.text for segment in segments)


def by_weirgate(server: Weirgate, key: str, file: Path, _round: int) -> str:
    return str(server.transcribe(key, file.read_bytes()).json()["text"])


def main() -> None:
    files = [Path(name) for name in sys.argv[1:]] or [ROOT / "tests/fixtures/english.opus"]
    model = peer_model()
    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder)) as server:
        server.wait_for_log("verify are loaded")
        key = server.customer(unmetered=True, tier_override=4)[1]
        for file in files:
            rivals = partial(by_weirgate, server, key, file), partial(by_peer, model, file)
            compare_times(f"transcription, {file.stem}", "faster-whisper", 9, *rivals)


if __name__ == "__main__":
    main()
