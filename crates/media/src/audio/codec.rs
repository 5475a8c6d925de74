//! One packet into mono samples.

use opus_rs::OpusDecoder;
use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::packet::Packet;

use super::{AudioError, SAMPLES_PER_SECOND, codec_names};

const CANCELLED_SHARE: f32 = 0.05;
const MAX_OPUS_PACKET_SECONDS: f64 = 0.12;

pub struct Codec {
    decoder: Decoder,
    samples: Vec<f32>,
}

enum Decoder {
    /// It mixes down and resamples by itself.
    Opus(Box<OpusDecoder>),
    Other(Box<dyn AudioDecoder>),
}

/// The length of an Opus packet, which its first bytes state (RFC 6716, section 3.1).
pub fn opus_seconds(packet: &[u8]) -> f64 {
    let Some(&first) = packet.first() else { return 0.0 };
    let frame_ms = match usize::from(first >> 3) {
        speech @ ..12 => [10.0, 20.0, 40.0, 60.0][speech % 4],
        hybrid @ ..16 => [10.0, 20.0][hybrid % 2],
        music => [2.5, 5.0, 10.0, 20.0][music % 4],
    };
    let frames = [1, 2, 2, packet.get(1).map_or(0, |count| count & 63)][usize::from(first & 3)];
    (frame_ms * f64::from(frames) / 1_000.0).min(MAX_OPUS_PACKET_SECONDS)
}

impl Codec {
    pub fn new(parameters: &AudioCodecParameters) -> Result<Self, AudioError> {
        let channels = parameters.channels.as_ref().map_or(1, |channels| channels.count());
        let decoder = if parameters.codec == CODEC_ID_OPUS {
            // More channels are several streams in one packet.
            let decoder =
                OpusDecoder::new(SAMPLES_PER_SECOND as i32, 1).ok().filter(|_| channels <= 2);
            decoder.map(|decoder| Decoder::Opus(decoder.into()))
        } else {
            let codecs = symphonia::default::get_codecs();
            // Trimming by the header would drop all but the first part of a joined MP3.
            let options = AudioDecoderOptions::default().gapless(false);
            codecs.make_audio_decoder(parameters, &options).ok().map(Decoder::Other)
        };
        let name = codec_names::by_id(parameters.codec);
        let refusal = name.map_or(AudioError::Undecodable, AudioError::UnsupportedCodec);
        Ok(Self { decoder: decoder.ok_or(refusal)?, samples: Vec::new() })
    }

    /// The samples and their rate, or `None` for a damaged packet.
    pub fn decode(&mut self, packet: &Packet) -> Option<(&[f32], usize)> {
        let samples = &mut self.samples;
        match &mut self.decoder {
            Decoder::Opus(decoder) => {
                let length =
                    (opus_seconds(&packet.data) * SAMPLES_PER_SECOND as f64).round() as usize;
                samples.resize(length, 0.0);
                let count = decoder.decode(&packet.data, length, samples).ok()?;
                Some((samples.get(..count)?, SAMPLES_PER_SECOND))
            }
            Decoder::Other(decoder) => {
                let decoded = decoder.decode(packet).ok()?;
                decoded.copy_to_vec_interleaved(samples);
                let channels = decoded.spec().channels().count().max(1);
                let frames = samples.len() / channels;
                let power = |mixed: usize| {
                    samples
                        .chunks_exact(channels)
                        .map(|frame| frame[..mixed].iter().sum::<f32>().powi(2))
                        .sum::<f32>()
                };
                // A microphone that is wired the wrong way round cancels the other channel.
                let mixed = if power(channels) < CANCELLED_SHARE * power(1) { 1 } else { channels };
                for frame in 0..frames {
                    let mean =
                        samples[frame * channels..][..mixed].iter().sum::<f32>() / mixed as f32;
                    // A file of floats can hold anything.
                    samples[frame] = if mean.is_nan() { 0.0 } else { mean.clamp(-4.0, 4.0) };
                }
                Some((&samples[..frames], decoded.spec().rate() as usize))
            }
        }
    }
}
