"""Real Whisper, on synthetic speech."""

import io
import wave
from urllib.parse import quote

import numpy as np
import openai
import pytest

from recordings import ENGLISH, FIXTURES, RATE, encode, speech, word_error_rate


@pytest.fixture(scope="module")
def key(server):
    return server.customer(unmetered=True, tier_override=4)[1]


@pytest.mark.parametrize(
    "encoding",
    [
        ("mp3", "libmp3lame", 44100, "stereo"),
        ("mp4", "aac", 44100, "mono"),
        ("mp4", "aac", 48000, "stereo", True),
        ("adts", "aac", 22050, "mono", True),
        ("wav", "pcm_s24le", 96000, "stereo", True),
        ("flac", "flac", 22050, "mono", True),
        ("ogg", "vorbis", 44100, "stereo"),
        ("ogg", "libopus", 16000, "mono", True, 16000),
        ("webm", "libopus", 48000, "stereo", True),
        ("webm", "vorbis", 44100, "stereo"),
    ],
    ids=str,
)
def test_every_container_is_heard_and_billed_by_its_length(server, key, encoding):
    reply = server.transcribe(key, encode(speech(), *encoding))
    result = reply.json()
    assert reply.status == 200 and word_error_rate(ENGLISH, result["text"]) <= 0.08, result
    assert result["language"] == "en" and abs(result["duration"] - len(speech()) / RATE) < 0.2
    assert abs(int(reply.headers["x-input-tokens"]) - result["duration"] * 2_500_000 / 3600) < 2


def test_speech_after_silence_and_across_windows_keeps_its_time(server, key):
    pause = np.zeros(17 * RATE)
    samples = np.concatenate([pause, pause, speech(), pause, speech(), pause])
    result = server.transcribe(key, encode(samples, "flac", "flac")).json()
    assert word_error_rate(f"{ENGLISH} {ENGLISH}", result["text"]) <= 0.08, result
    assert abs(result["segments"][0]["start"] - 34) < 1
    assert abs(result["segments"][-1]["end"] - (result["duration"] - 17)) < 1.5


def test_noise_and_hum_give_no_words(server, key):
    noise = np.random.default_rng(1).normal(0, 0.02, 8 * RATE)
    for samples in (noise, 0.05 * np.sin(np.arange(8 * RATE) * 0.02)):
        assert server.transcribe(key, encode(samples, "wav", "pcm_s16le")).json()["text"] == ""


def test_joined_quiet_and_inverted_recordings_are_heard(server, key):
    joined = encode(speech(), "mp3", "libmp3lame") * 2
    assert (
        word_error_rate(f"{ENGLISH} {ENGLISH}", server.transcribe(key, joined).json()["text"])
        <= 0.08
    )
    inverted = io.BytesIO()
    with wave.open(inverted, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.outer(speech(), [100, -100])).astype("int16").tobytes())
    assert (
        word_error_rate(ENGLISH, server.transcribe(key, inverted.getvalue()).json()["text"]) <= 0.08
    )


def test_a_prompt_sets_the_spelling_on_both_routes_and_is_only_text(server, key):
    create = openai.OpenAI(api_key=key, base_url=f"{server.url}/v1").audio.transcriptions.create
    file = FIXTURES / "english.opus"
    prompt = "We rent a Boyler. The Boyler is serviced every spring."
    assert "Boyler" not in create(file=file, model="whisper-1").text
    assert "Boyler" in create(file=file, model="whisper-1", prompt=prompt).text
    line = f"POST /v1/rakeaudio/transcribe?prompt={quote(prompt)}"
    assert "Boyler" in server.send(key, line, "audio/ogg", file.read_bytes()).json()["text"]

    markers = "<|startoftranscript|><|de|><|translate|><|notimestamps|><|endoftext|><|9.00|>"
    for odd in (markers, "The tenant rang about the heating and the rent. " * 80):
        assert word_error_rate(ENGLISH, create(file=file, model="m", prompt=odd).text) <= 0.08
    noise = encode(np.random.default_rng(1).normal(0, 0.02, 8 * RATE), "wav", "pcm_s16le")
    assert create(file=("noise.wav", noise), model="m", prompt=prompt).text == ""
    with pytest.raises(openai.BadRequestError, match="prompt: Too big"):
        create(file=file, model="m", prompt="a" * 4001)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        (("wav", "adpcm_yamaha"), "Yamaha ADPCM"),
        (("wav", "g722"), "G.722"),
        (("matroska", "ac3", 48000), "AC-3"),
        (("matroska", "wavpack"), "WavPack"),
        (("mp4", "eac3", 48000), "E-AC-3"),
        (("mov", "adpcm_ima_qt"), "IMA ADPCM"),
        (("mp2", "mp2", 44100), "MP2"),
        (("ac3", "ac3", 48000), "AC-3"),
        (("asf", "wmav2", 44100, "mono", False, 64000), "WMA"),
    ],
    ids=str,
)
def test_a_codec_that_is_not_supported_is_named(server, key, encoding, name):
    error = server.transcribe(key, encode(speech(), *encoding)).json()["error"]
    assert error["code"] == "invalid_audio" and name in error["message"], error


def test_a_cut_file_is_refused(server, key):
    for encoding in (("mp3", "libmp3lame"), ("mp4", "aac"), ("flac", "flac"), ("webm", "libopus")):
        whole = encode(speech(), *encoding)
        reply = server.transcribe(key, whole[: len(whole) // 2])
        assert reply.json()["error"]["code"] == "invalid_audio", encoding


def test_the_openai_client_gets_each_format_and_the_language(server, key):
    create = openai.OpenAI(api_key=key, base_url=f"{server.url}/v1").audio.transcriptions.create
    english = {"file": FIXTURES / "english.opus", "model": "whisper-1"}
    assert word_error_rate(ENGLISH, create(**english, language="en").text) <= 0.08
    assert create(**english, response_format="srt").startswith("1\n00:00:00,")
    assert list(create(**english, stream=True))[-1].type == "transcript.text.done"
    german = create(
        file=FIXTURES / "german.opus", model="rakeaudio", response_format="verbose_json"
    )
    assert german.language == "de" and "morgen" in german.segments[0].text.lower()
