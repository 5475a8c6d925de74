//! The packets of a file's first audio track.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::time::Duration;

use bytes::Bytes;
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use super::{AudioError, codec};

/// What recorders write as a WAV file's length when they cannot go back to fill it in.
const UNKNOWN_WAV_LENGTHS: [u32; 4] = [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000];
const MAX_WAV_HEADER_BYTES: usize = 1 << 12;
/// A header may be this much off without the file being cut.
const SLACK_SECONDS: f64 = 0.5;
const SLACK_SHARE: f64 = 0.02;

pub struct Container {
    reader: Box<dyn FormatReader>,
    track_id: u32,
    seconds_per_tick: f64,
    pub parameters: AudioCodecParameters,
}

pub enum Item {
    Packet(Packet),
    /// An Ogg file goes on with another recording, and [`Container::parameters`] has changed.
    NewStream,
    End,
}

/// Only MP4 may keep its index at the end. Where the other readers may seek they guess a length
/// from the bit rate, and a guess cannot show that a file is cut off.
struct Source(Cursor<Bytes>);

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Source {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

impl MediaSource for Source {
    fn is_seekable(&self) -> bool {
        self.0.get_ref().get(4..8) == Some(b"ftyp")
    }

    fn byte_len(&self) -> Option<u64> {
        self.is_seekable().then(|| self.0.get_ref().len() as u64)
    }
}

/// Rewrites a placeholder as the one that the reader understands.
pub fn mark_unknown_wav_length(bytes: &mut [u8]) {
    let header = &bytes[..bytes.len().min(MAX_WAV_HEADER_BYTES)];
    let data = memchr::memmem::find(header, b"data").filter(|_| header.starts_with(b"RIFF"));
    let Some(length) = data.and_then(|at| bytes[at + 4..].first_chunk_mut::<4>()) else { return };
    // A placeholder may have been rounded down to whole frames.
    if UNKNOWN_WAV_LENGTHS
        .iter()
        .any(|unknown| unknown.wrapping_sub(u32::from_le_bytes(*length)) < 32)
    {
        length.fill(0xFF);
        bytes[4..8].fill(0xFF);
    }
}

fn seconds_per_tick(base: TimeBase) -> f64 {
    f64::from(base.numer.get()) / f64::from(base.denom.get())
}

fn audio_track(
    reader: &dyn FormatReader,
) -> Result<(&Track, AudioCodecParameters, f64), AudioError> {
    let described = reader.default_track(TrackType::Audio).and_then(|track| {
        let parameters = track.codec_params.as_ref()?.audio()?;
        let of_rate = parameters.sample_rate.map(|rate| f64::from(rate.max(1)).recip());
        Some((track, parameters.clone(), track.time_base.map(seconds_per_tick).or(of_rate)?))
    });
    described.ok_or(AudioError::Undecodable)
}

impl Container {
    pub fn open(bytes: Bytes) -> Result<Self, AudioError> {
        let source =
            MediaSourceStream::new(Box::new(Source(Cursor::new(bytes))), Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Hint::new(), source, Default::default(), Default::default())
            .map_err(|_| AudioError::Undecodable)?;
        let (track, parameters, seconds_per_tick) = audio_track(&*reader)?;
        Ok(Self { track_id: track.id, seconds_per_tick, parameters, reader })
    }

    pub fn next(&mut self) -> Result<Item, AudioError> {
        loop {
            return match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track_id => continue,
                Ok(Some(packet)) => Ok(Item::Packet(packet)),
                // A recorder that streams leaves no mark of the end.
                Ok(None) | Err(Error::IoError(_)) => Ok(Item::End),
                Err(Error::ResetRequired) => {
                    let track;
                    (track, self.parameters, self.seconds_per_tick) = audio_track(&*self.reader)?;
                    self.track_id = track.id;
                    Ok(Item::NewStream)
                }
                Err(_) => Err(AudioError::Undecodable),
            };
        }
    }

    fn claimed_seconds(&self) -> Option<f64> {
        let (track, ..) = audio_track(&*self.reader).ok()?;
        let of_track = track.duration.map(|ticks| ticks.get() as f64 * self.seconds_per_tick);
        let info = self.reader.media_info();
        let of_file = info.duration.zip(info.time_base).filter(|_| self.reader.tracks().len() == 1);
        of_track.or(of_file.map(|(ticks, base)| ticks.get() as f64 * seconds_per_tick(base)))
    }

    /// The length of its packets; `None` if that, or the length that it claims, is over `most`.
    pub fn measure(mut self, most: Duration) -> Result<Option<Duration>, AudioError> {
        let (claimed_seconds, most_seconds) =
            (self.claimed_seconds().unwrap_or(0.0), most.as_secs_f64());
        let (mut seconds, mut last_timestamp_seconds) = (0.0, 0.0);
        while claimed_seconds.max(seconds) <= most_seconds {
            match self.next().map_err(|error| {
                if seconds > 0.0 && seconds < claimed_seconds { AudioError::CutOff } else { error }
            })? {
                Item::Packet(packet) => {
                    let timestamp_seconds = packet.pts.get() as f64 * self.seconds_per_tick;
                    // Matroska gives most packets a time, and no length.
                    seconds += match packet.block_dur().get() {
                        _ if self.parameters.codec == CODEC_ID_OPUS => {
                            codec::opus_seconds(&packet.data)
                        }
                        0 => (timestamp_seconds - last_timestamp_seconds).clamp(0.0, 1.0),
                        ticks => ticks as f64 * self.seconds_per_tick,
                    };
                    last_timestamp_seconds = timestamp_seconds;
                }
                Item::NewStream => {}
                Item::End if seconds == 0.0 => return Err(AudioError::Empty),
                Item::End => {
                    let reached_seconds = seconds.max(last_timestamp_seconds);
                    if reached_seconds + SLACK_SECONDS < claimed_seconds * (1.0 - SLACK_SHARE) {
                        return Err(AudioError::CutOff);
                    }
                    return Ok(Some(Duration::from_secs_f64(seconds)));
                }
            }
        }
        Ok(None)
    }
}
