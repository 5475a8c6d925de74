"""Speech in every container, encoded as a recorder would."""

import io
import re
from pathlib import Path

import av
import numpy as np

FIXTURES = Path(__file__).parent / "fixtures"
ENGLISH = (
    "The boiler stopped last night, and the kitchen is very cold. "
    "Please send someone before the weekend."
)
RATE = 16_000


class Pipe(io.BytesIO):
    """A recorder cannot go back to write the duration."""

    def seekable(self):
        return False


def speech(name="english.opus"):
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(str(FIXTURES / name)) as file:
        frames = [out for frame in file.decode(audio=0) for out in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def encode(samples, container, codec, rate=RATE, layout="mono", live=False, bit_rate=None):
    output = Pipe() if live else io.BytesIO()
    fragmented = {"movflags": "frag_keyframe+empty_moov"} if live and container == "mp4" else {}
    with av.open(output, "w", container, options=fragmented) as file:
        stream = file.add_stream(codec, rate, layout=layout, options={"strict": "experimental"})
        if bit_rate:
            stream.bit_rate = bit_rate
        for start in range(0, len(samples), RATE):
            second = samples[None, start : start + RATE].astype("float32")
            frame = av.AudioFrame.from_ndarray(second, "flt", "mono")
            frame.sample_rate, frame.pts = RATE, start
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return output.getvalue()


def word_error_rate(expected, heard):
    wanted, got = (re.findall(r"[\w']+", text.lower()) for text in (expected, heard))
    row = list(range(len(got) + 1))
    for count, word in enumerate(wanted, 1):
        before, row = row, [count]
        for at, other in enumerate(got):
            row.append(min(before[at] + (word != other), before[at + 1] + 1, row[at] + 1))
    return row[-1] / len(wanted)
