//! A JPEG, PNG or WebP file, and its pixels: upright, and without transparency.

use std::io::Cursor;

use bytes::Bytes;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage, RgbaImage};

const MAX_PIXELS: u64 = 50_000_000;
/// For a PNG's metadata and one row. Its colour profile is inflated as soon as its header is read.
const MAX_HEADER_BYTES: u64 = 32 << 20;
/// Each block of 8 by 8 pixels costs a JPEG at least one bit.
const MAX_JPEG_PIXELS_PER_BYTE: u64 = 512;
const JPEG_QUALITY: u8 = 92;
/// Ink that is lighter than this would vanish on white.
const LIGHT_INK: u64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("it is not a JPEG, PNG or WebP file")]
    UnknownFormat,
    #[error("it is damaged or cut off")]
    Damaged,
    #[error("it has more than {} megapixels", MAX_PIXELS / 1_000_000)]
    TooManyPixels,
}

/// A file whose header has been read, and whose pixels have not.
#[derive(Clone)]
pub struct Picture {
    bytes: Bytes,
    format: ImageFormat,
    pixel_count: u64,
}

impl Picture {
    pub fn inspect(bytes: Vec<u8>) -> Result<Self, ImageError> {
        let format = image::guess_format(&bytes).ok().filter(ImageFormat::reading_enabled);
        let format = format.ok_or(ImageError::UnknownFormat)?;
        let picture = Self { format, bytes: bytes.into(), pixel_count: 0 };
        let (width, height) = picture.reader().into_dimensions().map_err(|error| match error {
            image::ImageError::Limits(_) => ImageError::TooManyPixels,
            _ => ImageError::Damaged,
        })?;
        let (pixels, bytes) = (u64::from(width) * u64::from(height), &picture.bytes[..]);
        if pixels > MAX_PIXELS {
            return Err(ImageError::TooManyPixels);
        }
        let is_whole = match picture.format {
            // The decoder would fill in what is missing with grey.
            ImageFormat::Jpeg => {
                pixels <= bytes.len() as u64 * MAX_JPEG_PIXELS_PER_BYTE && has_jpeg_end(bytes)
            }
            ImageFormat::Png => memchr::memmem::rfind(bytes, b"IEND").is_some(),
            _ => {
                let size = bytes[4..].first_chunk().map(|size| u32::from_le_bytes(*size) as usize);
                size.is_some_and(|size| size < bytes.len())
                    && webp_frame_pixels(bytes).all(|frame| frame <= pixels)
            }
        };
        if is_whole && pixels > 0 {
            Ok(Self { pixel_count: pixels, ..picture })
        } else {
            Err(ImageError::Damaged)
        }
    }

    pub fn pixel_count(&self) -> u64 {
        self.pixel_count
    }

    fn reader(&self) -> ImageReader<Cursor<&[u8]>> {
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(MAX_HEADER_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(&self.bytes[..]), self.format);
        reader.limits(limits);
        reader
    }

    pub fn decode(&self) -> Result<Pixels, ImageError> {
        let mut decoder = self.reader().into_decoder().map_err(|_| ImageError::Damaged)?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let image = in_eight_bits(decoder).ok_or(ImageError::Damaged)?;
        let mut image =
            if image.has_alpha() { flattened(image.into_rgba8()).into() } else { image };
        image.apply_orientation(orientation);
        Ok(Pixels(image.into_rgb8()))
    }
}

/// Sixteen bits are narrowed in place: a second copy of the largest picture would be 200 MB.
fn in_eight_bits(decoder: impl ImageDecoder) -> Option<DynamicImage> {
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    if !matches!(colour, ColorType::Rgb16 | ColorType::Rgba16) {
        return DynamicImage::from_decoder(decoder).ok();
    }
    let mut bytes = vec![0; usize::try_from(decoder.total_bytes()).ok()?];
    decoder.read_image(&mut bytes).ok()?;
    for at in 0..bytes.len() / 2 {
        bytes[at] = (u16::from_ne_bytes([bytes[2 * at], bytes[2 * at + 1]]) >> 8) as u8;
    }
    bytes.truncate(bytes.len() / 2);
    match colour {
        ColorType::Rgb16 => RgbImage::from_raw(width, height, bytes).map(DynamicImage::from),
        _ => RgbaImage::from_raw(width, height, bytes).map(DynamicImage::from),
    }
}

/// Of each lossy frame. The decoder compares one with its canvas only after it has decoded it.
fn webp_frame_pixels(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let side = |low, high| u64::from(u16::from_le_bytes([low, high]) & 0x3FFF);
    memchr::memmem::find_iter(bytes, b"VP8 ").filter_map(move |at| match *bytes.get(at + 11..)? {
        [0x9D, 0x01, 0x2A, a, b, c, d, ..] => Some(side(a, b) * side(c, d)),
        _ => None,
    })
}

/// Whether the end marker follows the first scan. A thumbnail in the header has markers of its own.
fn has_jpeg_end(mut bytes: &[u8]) -> bool {
    while let Some(at) = memchr::memchr(0xFF, bytes) {
        bytes = &bytes[at + 1..];
        match *bytes {
            [0xDA, ..] => return memchr::memmem::find(bytes, &[0xFF, 0xD9]).is_some(),
            [0 | 0xD8 | 0xFF, ..] => {}
            [_, high, low, ..] => {
                bytes = bytes
                    .get(1 + usize::from(u16::from_be_bytes([high, low]))..)
                    .unwrap_or_default()
            }
            _ => break,
        }
    }
    false
}

/// On white, or on black if nearly all that it shows is light.
fn flattened(image: RgbaImage) -> RgbImage {
    let (mut light, mut cover) = (0, 0);
    for &image::Rgba([red, green, blue, alpha]) in image.pixels() {
        light += u64::from(red.min(green).min(blue)) * u64::from(alpha);
        cover += u64::from(alpha);
    }
    let is_mostly_clear = 2 * cover < 255 * image.pixels().len() as u64;
    let ground = if is_mostly_clear && light > LIGHT_INK * cover { 0 } else { 255 };
    let ((width, height), mut bytes) = (image.dimensions(), image.into_raw());
    for pixel in 0..bytes.len() / 4 {
        let alpha = u32::from(bytes[4 * pixel + 3]);
        for colour in 0..3 {
            let level = u32::from(bytes[4 * pixel + colour]);
            bytes[3 * pixel + colour] = ((level * alpha + ground * (255 - alpha)) / 255) as u8;
        }
    }
    bytes.truncate(bytes.len() / 4 * 3);
    RgbImage::from_raw(width, height, bytes).unwrap_or_default()
}

pub struct Pixels(pub(crate) RgbImage);

impl Pixels {
    pub fn size(&self) -> (u32, u32) {
        self.0.dimensions()
    }

    /// Scaled down, if need be, until its longest edge fits.
    pub fn within(&self, edge_pixels: u32) -> Self {
        let (width, height) = self.size();
        let longest = u64::from(width.max(height).max(edge_pixels));
        let scaled = |side: u32| (u64::from(side) * u64::from(edge_pixels) / longest).max(1) as u32;
        // Averaging is fast on a large photograph, and enough where it shrinks so much.
        Self(match longest / u64::from(edge_pixels) {
            ..3 => imageops::resize(&self.0, scaled(width), scaled(height), FilterType::CatmullRom),
            _ => imageops::thumbnail(&self.0, scaled(width), scaled(height)),
        })
    }

    /// Stretches it over a grid of squares, and returns the RGB bytes of each, row by row.
    pub fn squares(&self, edge_pixels: u32, columns: u32, rows: u32) -> Vec<Vec<u8>> {
        let grid = imageops::resize(
            &self.0,
            columns * edge_pixels,
            rows * edge_pixels,
            FilterType::Lanczos3,
        );
        let square = |index: u32| {
            let (x, y) = (index % columns * edge_pixels, index / columns * edge_pixels);
            imageops::crop_imm(&grid, x, y, edge_pixels, edge_pixels).to_image().into_raw()
        };
        (0..columns * rows).map(square).collect()
    }

    pub fn to_jpeg(&self) -> Result<Vec<u8>, ImageError> {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)
            .encode_image(&self.0)
            .map_err(|_| ImageError::Damaged)?;
        Ok(bytes)
    }
}
