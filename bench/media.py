"""Print and speech over HTTP, beside one Tesseract process and faster-whisper (int8, greedy).

Run: scripts/with-programs scripts/python peers python bench/media.py [--page F] [--speech F...]
"""

import argparse
import base64
import io
import os
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel, decode_audio

from timing import Customer, compare_times, customer
from weirgate_process import ROOT

CONVERTED = ROOT / "target/peers/whisper-base"
SAMPLES_PER_SECOND, LONG_S = 16_000, 600


def peer_model() -> WhisperModel:
    if not CONVERTED.exists():
        options = ["--model", "openai/whisper-base", "--copy_files", "tokenizer.json"]
        command = ["ct2-transformers-converter", *options, "--output_dir", str(CONVERTED)]
        subprocess.run(command, check=True, stdout=sys.stderr)
    threads = len(os.sched_getaffinity(0))
    return WhisperModel(str(CONVERTED), "cpu", compute_type="int8", cpu_threads=threads)


def long_recording(clips: list[Path]) -> bytes:
    """The clips again and again, as a WAV file."""
    samples = np.concatenate([decode_audio(str(clip)) for clip in clips])
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLES_PER_SECOND, 0, "NONE", ""))
        filled = np.resize(samples, LONG_S * SAMPLES_PER_SECOND)
        writer.writeframes((filled * 32_767).astype("<i2").tobytes())
    return file.getvalue()


def compare_speech(own: Customer, clips: list[Path]) -> None:
    model, words = peer_model(), {}

    def compare(work: str, recording: bytes, rounds: int) -> None:
        def ours(_: int) -> None:
            words["Weirgate"] = len(
                own.server.transcribe(own.key, recording).json()["text"].split()
            )

        def theirs(_: int) -> None:
            segments, _info = model.transcribe(
                io.BytesIO(recording), beam_size=1, temperature=0, condition_on_previous_text=False
            )
            words["faster-whisper"] = sum(len(segment.text.split()) for segment in segments)

        compare_times(work, rounds, ours, {"faster-whisper": theirs}, warms_up=rounds > 1)
        print(f"words heard: {words}", file=sys.stderr)

    compare("a short clip of speech", clips[0].read_bytes(), 3)
    compare("ten minutes of speech", long_recording(clips), 1)


def compare_print(own: Customer, page: bytes) -> None:
    body = {"image": base64.b64encode(page).decode(), "statement": "This is a contract."}

    def tesseract(_: int) -> None:
        # Its own threads only slow it down.
        env = os.environ | {"OMP_THREAD_LIMIT": "1"}
        subprocess.run(
            ["tesseract", "-", "-"], input=page, env=env, capture_output=True, check=True
        )

    def ours(_: int) -> None:
        own.decide("yes-no", body)

    compare_times("a dense page, read and judged", 2, ours, {"Tesseract": tesseract}, False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, default=ROOT / "target/dense-page.png")
    clips = [ROOT / "tests/fixtures/english.opus"]
    parser.add_argument("--speech", type=Path, nargs="+", default=clips)
    arguments = parser.parse_known_args()[0]
    with customer() as own:
        compare_print(own, arguments.page.read_bytes())
        compare_speech(own, arguments.speech)


if __name__ == "__main__":
    main()
