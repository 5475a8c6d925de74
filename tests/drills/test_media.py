"""An hour of audio, and the vision model."""

import time

import numpy as np

from pictures import as_base64, car, house
from recordings import ENGLISH, RATE, encode, speech, word_error_rate
from weirgate_process import Weirgate


def test_an_hour_takes_little_memory_and_a_minute_more_is_refused(tmp_path):
    minute = np.pad(speech(), (0, 60 * RATE - len(speech())))
    with Weirgate(tmp_path) as server:
        server.wait_for_log("verify are loaded")
        key = server.customer(unmetered=True)[1]
        server.transcribe(key, encode(speech(), "flac", "flac"))
        loaded_mb = server.reset_peak_memory_mb()

        reply = server.transcribe(key, encode(np.tile(minute, 60), "wav", "pcm_u8", 24000))
        assert reply.headers["x-input-tokens"] == "2500000"
        assert word_error_rate(f"{ENGLISH} " * 60, reply.json()["text"]) <= 0.08
        print(f"an hour added {server.memory_mb() - loaded_mb:.0f} MB")
        assert server.memory_mb() - loaded_mb < 300

        too_long = encode(np.zeros(61 * 60 * RATE), "webm", "libopus", live=True, bit_rate=8000)
        started = time.monotonic()
        assert server.transcribe(key, too_long).json()["error"]["code"] == "audio_too_long"
        print(f"61 minutes were refused in {time.monotonic() - started:.2f} s")


def test_drawings_are_decided_from_what_they_show(server):
    key = server.customer(unmetered=True)[1]

    def decide(capability, image, **body):
        body["image"] = as_base64(image, "JPEG")
        # The first call may find the model still downloading.
        for _ in range(20):
            reply = server.call(key, f"POST /v1/decision-machine-1/{capability}", body)
            if reply.status != 503:
                return reply.json()
        raise TimeoutError(reply.text)

    labels = ["building", "vehicle", "animal", "food"]
    for detail in ("low", "high"):
        assert decide("classify", house(), labels=labels, detail=detail)["label"] == "building"
    assert decide("classify", car(), labels=labels)["label"] == "vehicle"
    verdicts = decide("yes-no", car(), statements=["There is a car.", "There is a dog."])
    assert [verdict["answer"] for verdict in verdicts["results"]] == [True, False]
