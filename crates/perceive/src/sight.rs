//! An image into the text that is decided: its print, or what a vision model sees in it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use weirgate_media::{Doubt, ImageError, Page, Picture, Pixels, Print, Printed};
use weirgate_slots::{LONG_CALL_TOKENS, Turns};

use crate::{PerceiveError, Senses};

/// Ten times a caller's own text, and several times the densest page.
const MAX_PRINT_CHARACTERS: usize = 200_000;
const LARGE_PIXELS: u64 = 8_000_000;
/// Tesseract's work, beside the decoding.
pub(crate) const READING_TOKENS: usize = 4 * LONG_CALL_TOKENS;
/// The share of what is left of a request that reading an image counts for, and describing it too.
pub(crate) const SHARE: f64 = 0.5;

#[derive(Clone)]
pub struct Image {
    pub picture: Picture,
    /// A vision model sees it scaled down to this.
    pub longest_edge_pixels: u32,
}

/// What those who decide about an image can take in.
#[derive(Clone, Copy)]
pub struct Audience {
    pub needs_text: bool,
    pub sees_images: bool,
}

pub struct Sighting {
    pub text: Arc<str>,
    /// The words of `text` that may have been misread.
    pub doubts: Vec<Doubt>,
    /// The scaled image, for an audience that sees images.
    pub data_url: Option<String>,
}

/// What the readers of an image need, so that its full pixels need not outlive one turn.
struct Prepared {
    scaled: Pixels,
    page: Option<Page>,
    data_url: Option<String>,
}

impl Image {
    fn prepare(&self, audience: Audience) -> Result<Prepared, ImageError> {
        let pixels = self.picture.decode()?;
        let scaled = pixels.within(self.longest_edge_pixels);
        let jpeg = audience.sees_images.then(|| scaled.to_jpeg()).transpose()?;
        let data_url =
            jpeg.map(|jpeg| format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)));
        Ok(Prepared { scaled, page: audience.needs_text.then(|| Page::new(&pixels)), data_url })
    }
}

/// Reads an image, and puts the caller's `words`, which may be empty, before its text.
pub async fn look_at(
    turns: &Turns<'_>,
    senses: &dyn Senses,
    image: &Image,
    words: &str,
    audience: Audience,
) -> Result<Sighting, PerceiveError> {
    let image = image.clone();
    turns.progress.begin_part(SHARE, LONG_CALL_TOKENS + READING_TOKENS);
    let place = turns.place_for_image().await?;
    let large_place = match image.picture.pixel_count() > LARGE_PIXELS {
        true => Some(turns.place_for_large_image().await?),
        false => None,
    };
    let prepare = move || {
        // The call owns it, so that a caller who leaves cannot free it early.
        let _held = &large_place;
        Ok(image.prepare(audience))
    };
    let Prepared { scaled, page, data_url } = turns.run(LONG_CALL_TOKENS, prepare).await??;
    let Some(page) = page else {
        return Ok(Sighting { text: words.into(), doubts: Vec::new(), data_url });
    };
    let print = turns.count_time(READING_TOKENS, page.read()).await?;
    drop((page, place));
    let Printed { text: seen, mut doubts } = match print {
        Print::Document(printed) if printed.text.chars().count() > MAX_PRINT_CHARACTERS => {
            return Err(PerceiveError::TooMuchPrint(MAX_PRINT_CHARACTERS));
        }
        Print::Document(printed) => printed,
        Print::Incidental(print) => {
            let mut text = describe(turns, senses, scaled).await?.trim().to_owned();
            if !print.is_empty() {
                text += &format!(" It has the words \"{print}\".");
            }
            Printed { text, doubts: Vec::new() }
        }
    };
    let lead =
        if words.trim().is_empty() { String::new() } else { format!("{}\n\n", words.trim()) };
    let shift = lead.chars().count();
    for Doubt { code_points, .. } in &mut doubts {
        *code_points = code_points.start + shift..code_points.end + shift;
    }
    Ok(Sighting { text: (lead + &seen).into(), doubts, data_url })
}

async fn describe(
    turns: &Turns<'_>,
    senses: &dyn Senses,
    pixels: Pixels,
) -> Result<String, PerceiveError> {
    let describer = senses.describer().await.ok_or(PerceiveError::ModelUnavailable)?;
    let edge = describer.edge_pixels();
    let (width, height) = pixels.size();
    // The parts get views of their own where one view would lose over a third of the detail.
    let [columns, rows] = [width, height].map(|side| (2 * side).div_ceil(3 * edge));
    // A call for each part, and one each to cut, to see the whole and to write.
    let call_count = (columns * rows) as usize + 3;
    turns.progress.begin_part(SHARE, call_count * LONG_CALL_TOKENS);
    let cut = move || {
        let parts = (columns * rows > 1).then(|| pixels.squares(edge, columns, rows));
        Ok([pixels.squares(edge, 1, 1), parts.unwrap_or_default()].concat())
    };
    let squares = turns.run(LONG_CALL_TOKENS, cut).await?;
    let eye = Arc::clone(&describer);
    let see = move |squares: &[Vec<u8>]| Ok(squares.iter().map(|rgb| eye.see(rgb)).collect());
    let mut parts = turns.run_all(squares, |_| LONG_CALL_TOKENS, see).await?;
    let whole = parts.remove(0);
    let parts: Vec<_> = parts.chunks(columns as usize).map(<[_]>::to_vec).collect();
    Ok(turns.run(LONG_CALL_TOKENS, move || Ok(describer.describe(&whole, &parts))).await?)
}
