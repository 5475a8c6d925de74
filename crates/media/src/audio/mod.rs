//! A sound file as a stream of mono samples at 16 kHz.

mod codec;
mod codec_names;
mod container;
mod resampler;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use bytes::Bytes;

use self::codec::Codec;
use self::container::{Container, Item};
use self::resampler::Resampler;

pub const SAMPLES_PER_SECOND: usize = 16_000;
/// Encoders pad a recording, so one that was cut to the limit may pass it by this much.
const PADDING: Duration = Duration::from_millis(500);
/// Files that were joined may differ in their rates, and each change builds a new filter.
const MAX_RATE_CHANGES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AudioError {
    #[error("The file holds no audio.")]
    Empty,
    #[error(
        "The audio could not be decoded. Send mp3, m4a, aac, wav, ogg, opus, flac or webm, in mono or stereo."
    )]
    Undecodable,
    #[error("The audio's codec is {0}, which is not supported. Convert it to flac or mp3.")]
    UnsupportedCodec(&'static str),
    #[error("The audio is cut off: it is shorter than its header says.")]
    CutOff,
    #[error("The audio is longer than {} minutes.", .0.as_secs() / 60)]
    TooLong(Duration),
}

/// A file whose packets have been counted, and not decoded.
pub struct Recording {
    bytes: Bytes,
    longest: Duration,
    /// By its packets. The samples have the last word.
    pub duration: Duration,
}

/// The decoders are others' code, and a damaged file can make one panic.
fn guarded<T>(decode: impl FnOnce() -> Result<T, AudioError>) -> Result<T, AudioError> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or(Err(AudioError::Undecodable))
}

impl Recording {
    pub fn inspect(mut bytes: Vec<u8>, longest: Duration) -> Result<Self, AudioError> {
        if bytes.is_empty() {
            return Err(AudioError::Empty);
        }
        if let Some(name) = codec_names::by_header(&bytes) {
            return Err(AudioError::UnsupportedCodec(name));
        }
        container::mark_unknown_wav_length(&mut bytes);
        let bytes = Bytes::from(bytes);
        let duration = guarded(|| {
            let container = Container::open(bytes.clone())?;
            Codec::new(&container.parameters)?;
            container.measure(longest + PADDING)?.ok_or(AudioError::TooLong(longest))
        });
        let duration = duration.map_err(|error| match error {
            AudioError::Undecodable => {
                codec_names::by_track(&bytes).map_or(error, AudioError::UnsupportedCodec)
            }
            _ => error,
        })?;
        Ok(Self { bytes, longest, duration })
    }

    pub fn samples(&self) -> Result<Samples, AudioError> {
        let container = Container::open(self.bytes.clone())?;
        Ok(Samples {
            codec: Codec::new(&container.parameters)?,
            container: Some(container),
            resampler: None,
            rate_changes: 0,
            longest: self.longest,
            sample_count: 0,
            sound_packets: 0,
        })
    }
}

/// Decodes only as far as it is read.
pub struct Samples {
    /// `None` at the end.
    container: Option<Container>,
    codec: Codec,
    resampler: Option<Resampler>,
    rate_changes: usize,
    longest: Duration,
    sample_count: usize,
    /// The packets that were decoded, less the damaged ones.
    sound_packets: i64,
}

impl Samples {
    /// Appends to `samples` until it holds `wanted` or the file ends.
    pub fn read(&mut self, samples: &mut Vec<f32>, wanted: usize) -> Result<(), AudioError> {
        let most = (self.longest + PADDING).as_secs_f64() * SAMPLES_PER_SECOND as f64;
        while samples.len() < wanted && self.container.is_some() {
            let before = samples.len();
            guarded(|| self.read_packet(samples))?;
            self.sample_count += samples.len() - before;
            if self.sample_count as f64 > most {
                return Err(AudioError::TooLong(self.longest));
            }
        }
        if self.container.is_none() && self.sound_packets <= 0 {
            return Err(AudioError::Undecodable);
        }
        Ok(())
    }

    fn read_packet(&mut self, samples: &mut Vec<f32>) -> Result<(), AudioError> {
        let Some(container) = &mut self.container else { return Ok(()) };
        match container.next()? {
            Item::Packet(packet) => {
                let Some((mono, rate)) = self.codec.decode(&packet) else {
                    self.sound_packets -= 1;
                    return Ok(());
                };
                self.sound_packets += 1;
                if let Some(outdated) = self.resampler.take_if(|resampler| resampler.rate != rate) {
                    self.rate_changes += 1;
                    if self.rate_changes > MAX_RATE_CHANGES {
                        return Err(AudioError::Undecodable);
                    }
                    outdated.finish(samples)?;
                }
                match &mut self.resampler {
                    Some(resampler) => resampler.push(mono, samples),
                    none => none.insert(Resampler::new(rate)?).push(mono, samples),
                }
            }
            Item::NewStream => Codec::new(&container.parameters).map(|codec| self.codec = codec),
            Item::End => {
                self.container = None;
                self.resampler.take().map_or(Ok(()), |resampler| resampler.finish(samples))
            }
        }
    }
}
