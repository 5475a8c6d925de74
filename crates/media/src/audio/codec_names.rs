//! The names of codecs that are not supported, so that a refusal can say what to convert.

use memchr::memmem::{find, find_iter};
use symphonia::core::codecs::audio::{AudioCodecId, well_known as ids};

const HEADER_BYTES: usize = 1 << 12;
const EXTENSIBLE_WAV_TAG: u16 = 0xFFFE;
const MP2: &str = "MPEG Layer II (MP2)";

/// Files that hold one codec, by their first bytes.
const SIGNATURES: [(&[u8], &str); 18] = [
    (b"#!AMR-WB", "AMR-WB"),
    (b"#!AMR", "AMR"),
    (b"#!SILK", "SILK"),
    (b"\x02#!SILK", "SILK"),
    (b"#!iLBC", "iLBC"),
    (b"\x30\x26\xB2\x75\x8E\x66\xCF\x11", "Windows Media Audio (WMA)"),
    (b"\x0B\x77", "AC-3 or E-AC-3"),
    (b"\x7F\xFE\x80\x01", "DTS"),
    (b"\xFF\xFC", MP2),
    (b"\xFF\xFD", MP2),
    (b"\xFF\xF4", MP2),
    (b"\xFF\xF5", MP2),
    (b"wvpk", "WavPack"),
    (b"MAC ", "Monkey's Audio"),
    (b"TTA1", "True Audio"),
    (b"MPCK", "Musepack"),
    (b".RMF", "RealAudio"),
    (b"DSD ", "DSD"),
];

/// The sample entries of MP4, 3GP and QuickTime.
const SAMPLE_ENTRIES: [(&[u8], &str); 10] = [
    (b"samr", "AMR"),
    (b"sawb", "AMR-WB"),
    (b"ac-3", "AC-3"),
    (b"ec-3", "E-AC-3"),
    (b"ac-4", "AC-4"),
    (b"dtsc", "DTS"),
    (b"mlpa", "TrueHD"),
    (b"agsm", "GSM 6.10"),
    (b"ilbc", "iLBC"),
    (b"ima4", "QuickTime IMA ADPCM"),
];

/// Of a codec that the container's reader knows, and that has no decoder here.
pub fn by_id(codec: AudioCodecId) -> Option<&'static str> {
    Some(match codec {
        ids::CODEC_ID_AC3 => "AC-3",
        ids::CODEC_ID_EAC3 => "E-AC-3",
        ids::CODEC_ID_DCA => "DTS",
        ids::CODEC_ID_TRUEHD => "TrueHD",
        ids::CODEC_ID_MP1 => "MPEG Layer I",
        ids::CODEC_ID_MP2 => MP2,
        ids::CODEC_ID_SPEEX => "Speex",
        ids::CODEC_ID_WAVPACK => "WavPack",
        ids::CODEC_ID_TTA => "True Audio",
        ids::CODEC_ID_MUSEPACK => "Musepack",
        ids::CODEC_ID_WMA => "Windows Media Audio (WMA)",
        ids::CODEC_ID_ADPCM_G722 => "G.722",
        ids::CODEC_ID_ADPCM_G726 | ids::CODEC_ID_ADPCM_G726LE => "G.726",
        _ => return None,
    })
}

/// `format` starts with a WAVEFORMATEX structure.
fn by_wav_format(format: &[u8]) -> Option<&'static str> {
    let tag_at = |at: usize| Some(u16::from_le_bytes(*format.get(at..)?.first_chunk()?));
    let tag = tag_at(0).filter(|tag| *tag != EXTENSIBLE_WAV_TAG).or_else(|| tag_at(24))?;
    Some(match tag {
        0x0A | 0x160..=0x163 => "Windows Media Audio (WMA)",
        0x10 | 0x17 => "Dialogic ADPCM",
        0x14 | 0x42 => "G.723.1",
        0x20 => "Yamaha ADPCM",
        0x22 => "TrueSpeech",
        0x31 | 0x32 => "GSM 6.10",
        0x40 | 0x45 | 0x64 => "G.726",
        0x50 | 0x55 => "MPEG audio inside a wav file",
        0x57 => "AMR",
        0x58 => "AMR-WB",
        0x65 | 0x28F => "G.722",
        0x83 => "G.729",
        0xFF | 0x1610 => "AAC inside a wav file",
        0x2000 => "AC-3",
        0x2001 => "DTS",
        0xA109 => "Speex",
        _ => return None,
    })
}

/// Asked before any reader, which might take such a file's bytes for frames of another codec.
pub fn by_header(bytes: &[u8]) -> Option<&'static str> {
    let header = &bytes[..bytes.len().min(HEADER_BYTES)];
    if header.starts_with(b"RIFF") {
        return by_wav_format(header.get(find(header, b"fmt ")? + 8..)?);
    }
    SIGNATURES.iter().find(|(start, _)| header.starts_with(start)).map(|(_, name)| *name)
}

/// For a container in which the reader found no track that it knows.
pub fn by_track(bytes: &[u8]) -> Option<&'static str> {
    let header = &bytes[..bytes.len().min(HEADER_BYTES)];
    if header.starts_with(b"OggS") {
        return find(header, b"Speex   ").map(|_| "Speex");
    }
    // Matroska keeps a wav format as a track's private data, after a length of 1 to 8 bytes.
    if let Some(track) = find(header, b"A_MS/ACM").map(|at| &header[at..]) {
        let sized = &track[find(track, b"\x63\xA2")? + 2..];
        return by_wav_format(sized.get(sized.first()?.leading_zeros() as usize + 1..)?);
    }
    find_iter(bytes, b"stsd").find_map(|at| {
        let entry = bytes.get(at + 16..at + 20)?;
        SAMPLE_ENTRIES.iter().find(|(known, _)| *known == entry).map(|(_, name)| *name)
    })
}
