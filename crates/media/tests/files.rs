//! Files that are made here, whole and damaged.

use std::io::Cursor;
use std::time::Duration;

use image::{DynamicImage, ImageEncoder, ImageFormat, RgbImage, RgbaImage};
use weirgate_media::{AudioError, ImageError, Picture, Recording};

const HOUR: Duration = Duration::from_hours(1);

/// Two seconds in stereo: silence, and then a tone of 440 Hz.
fn wav(rate: u32, claimed_bytes: Option<u32>) -> Vec<u8> {
    let level = |at: u32| {
        if at < rate {
            0.0
        } else {
            (f64::from(at) * 440.0 / f64::from(rate) * std::f64::consts::TAU).sin()
        }
    };
    let data: Vec<u8> = (0..2 * rate)
        .flat_map(|at| [((level(at) * 16_384.0) as i16).to_le_bytes(); 2].concat())
        .collect();
    let length = claimed_bytes.unwrap_or(data.len() as u32);
    let [total, size, kind, per_second, frame] =
        [length.saturating_add(36), 16, 0x2_0001, 4 * rate, 0x10_0004].map(u32::to_le_bytes);
    [
        &b"RIFF"[..],
        &total,
        b"WAVEfmt ",
        &size,
        &kind,
        &rate.to_le_bytes(),
        &per_second,
        &frame,
        b"data",
        &length.to_le_bytes(),
        &data,
    ]
    .concat()
}

fn decoded(bytes: Vec<u8>) -> Result<Vec<f32>, AudioError> {
    let mut samples = Vec::new();
    Recording::inspect(bytes, HOUR)?.samples()?.read(&mut samples, usize::MAX)?;
    Ok(samples)
}

#[test]
fn any_sample_rate_keeps_its_length_its_timing_and_its_level() {
    for rate in [8_000, 11_025, 16_000, 44_100, 44_101, 96_000] {
        let samples = decoded(wav(rate, None)).unwrap();
        let onset = samples.iter().position(|sample| sample.abs() > 0.1).unwrap();
        let power =
            samples[17_000..31_000].iter().map(|sample| sample * sample).sum::<f32>() / 14_000.0;
        assert_eq!(samples.len(), 32_000, "{rate}");
        assert!(
            onset.abs_diff(16_000) < 8 && (power - 0.125).abs() < 0.005,
            "{rate}: {onset} {power}"
        );
    }
}

#[test]
fn a_header_may_leave_the_length_open_but_not_overstate_it() {
    for open in [0, 0x7FFF_F000, 0x7FFF_FFFF, u32::MAX] {
        assert_eq!(decoded(wav(16_000, Some(open))).unwrap().len(), 32_000, "{open:x}");
    }
    assert_eq!(decoded(wav(16_000, Some(1_000_000))), Err(AudioError::CutOff));
    assert_eq!(decoded(wav(16_000, Some(3_000_000_000))), Err(AudioError::TooLong(HOUR)));
    assert_eq!(decoded(Vec::new()), Err(AudioError::Empty));
    assert_eq!(decoded(b"just some words".repeat(99)), Err(AudioError::Undecodable));
}

#[test]
fn a_wav_file_in_a_telephone_codec_is_refused_by_the_codecs_name() {
    let mut voicemail = wav(8_000, None);
    voicemail[20] = 0x31;
    assert_eq!(decoded(voicemail), Err(AudioError::UnsupportedCodec("GSM 6.10")));
}

#[test]
fn a_recording_without_a_stated_length_is_measured_against_the_limit() {
    let limit = Duration::from_secs(1);
    assert_eq!(
        Recording::inspect(wav(8_000, Some(0)), limit).err(),
        Some(AudioError::TooLong(limit))
    );
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn corners(bytes: Vec<u8>) -> Vec<u8> {
    Picture::inspect(bytes)
        .unwrap()
        .decode()
        .unwrap()
        .squares(1, 2, 2)
        .iter()
        .map(|rgb| rgb[0] / 128)
        .collect()
}

#[test]
fn a_photograph_is_turned_upright() {
    let image = RgbImage::from_fn(64, 32, |x, _| [if x < 32 { 0 } else { 255 }; 3].into());
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    let turn_clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder.set_exif_metadata(turn_clockwise.to_vec()).unwrap();
    encoder.encode_image(&image).unwrap();
    assert_eq!(corners(bytes), [0, 0, 1, 1]);
}

#[test]
fn ink_on_a_clear_ground_stays_visible_whether_dark_or_light() {
    let inked = |level| {
        RgbaImage::from_fn(32, 32, |x, y| {
            [level, level, level, if x < 16 && y < 16 { 255 } else { 0 }].into()
        })
    };
    assert_eq!(corners(encoded(inked(0), ImageFormat::Png)), [0, 1, 1, 1]);
    assert_eq!(corners(encoded(inked(255), ImageFormat::WebP)), [1, 0, 0, 0]);
}

#[test]
fn cut_and_overstated_images_are_refused_from_their_headers() {
    let image = RgbImage::from_fn(64, 64, |x, y| [(x * y) as u8; 3].into());
    for format in [ImageFormat::Jpeg, ImageFormat::Png, ImageFormat::WebP] {
        let whole = encoded(image.clone(), format);
        assert_eq!(
            Picture::inspect(whole[..whole.len() - 40].to_vec()).err(),
            Some(ImageError::Damaged),
            "{format:?}"
        );
    }
    let claiming = |edge: u16| {
        let mut jpeg = encoded(image.clone(), ImageFormat::Jpeg);
        let frame = jpeg.windows(2).position(|marker| marker == [0xFF, 0xC0]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice(&edge.to_be_bytes().repeat(2));
        Picture::inspect(jpeg).err()
    };
    assert_eq!(
        [claiming(60_000), claiming(7_000)],
        [Some(ImageError::TooManyPixels), Some(ImageError::Damaged)]
    );
    assert_eq!(
        Picture::inspect(b"GIF89a and so on".to_vec()).err(),
        Some(ImageError::UnknownFormat)
    );
}

/// The same bound holds for a colour profile, which takes long to compress here.
#[test]
fn a_png_header_may_ask_for_only_so_much_memory() {
    let claiming = |width: u32| {
        let mut png = encoded(RgbaImage::new(1, 1), ImageFormat::Png);
        png[16..20].copy_from_slice(&width.to_be_bytes());
        let checksum = !png[12..29].iter().fold(u32::MAX, |sum, byte| {
            (0..8).fold(sum ^ u32::from(*byte), |sum, _| (sum >> 1) ^ (0xEDB8_8320 * (sum & 1)))
        });
        png[29..33].copy_from_slice(&checksum.to_be_bytes());
        Picture::inspect(png).err()
    };
    assert_eq!([claiming(100_000), claiming(10_000_000)], [None, Some(ImageError::TooManyPixels)]);
}

#[test]
fn a_webp_frame_may_not_be_larger_than_its_canvas() {
    let with_frame = |side: u16| {
        let canvas_of_one_pixel = [&b"VP8X\x0A\0\0\0"[..], &[0; 10]].concat();
        let side = side.to_le_bytes();
        let frame = [&b"VP8 \x0A\0\0\0\0\0\0\x9D\x01\x2A"[..], &side, &side].concat();
        Picture::inspect([&b"RIFF\x28\0\0\0WEBP"[..], &canvas_of_one_pixel, &frame].concat()).err()
    };
    assert_eq!([with_frame(1), with_frame(16_383)], [None, Some(ImageError::Damaged)]);
}
