//! An image into the text that is decided: its print, or what a vision model sees in it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use weirgate_media::{ImageError, Page, Picture, Pixels, Print};

use crate::slots::LONG_CALL_TOKENS;
use crate::{DecideError, Judge};

/// Ten times a caller's own text, and several times the densest page.
const MAX_PRINT_CHARACTERS: usize = 200_000;
const LARGE_PIXELS: u64 = 8_000_000;
/// Tesseract's work, beside the decoding.
const READING_TOKENS: usize = 4 * LONG_CALL_TOKENS;
/// The share of what is left of a request that reading an image counts for, and describing it too.
const SHARE: f64 = 0.5;

#[derive(Clone)]
pub struct Image {
    pub picture: Picture,
    /// A vision model sees it scaled down to this.
    pub longest_edge_pixels: u32,
}

/// What the readers of an image need, so that its full pixels need not outlive one turn.
struct Prepared {
    scaled: Pixels,
    page: Option<Page>,
    data_url: Option<String>,
}

impl Image {
    fn prepare(&self, for_reading: bool, for_engine: bool) -> Result<Prepared, ImageError> {
        let pixels = self.picture.decode()?;
        let scaled = pixels.within(self.longest_edge_pixels);
        let jpeg = for_engine.then(|| scaled.to_jpeg()).transpose()?;
        let data_url =
            jpeg.map(|jpeg| format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)));
        Ok(Prepared { scaled, page: for_reading.then(|| Page::new(&pixels)), data_url })
    }
}

impl Judge<'_> {
    /// The text to decide for an image and the caller's words beside it, which may be empty. An
    /// engine with vision is shown the image itself in every later decision.
    pub async fn look_at(&mut self, image: &Image, words: &str) -> Result<Arc<str>, DecideError> {
        let for_engine = self.decider.advisor.as_ref().is_some_and(|advisor| advisor.has_vision);
        let (for_reading, image) = (!for_engine || self.decider.needs_networks(), image.clone());
        let (slots, turns) = (&self.decider.slots, &self.turns);
        turns.progress.begin_part(SHARE, LONG_CALL_TOKENS + READING_TOKENS);
        let place = turns.enter(&slots.images).await?;
        let large_place = match image.picture.pixel_count() > LARGE_PIXELS {
            true => Some(turns.enter(&slots.large_image).await?),
            false => None,
        };
        let prepare = move || {
            // The call owns it, so that a caller who leaves cannot free it early.
            let _held = &large_place;
            Ok(image.prepare(for_reading, for_engine))
        };
        let Prepared { scaled, page, data_url } = turns.run(LONG_CALL_TOKENS, prepare).await??;
        self.image_url = data_url;
        let Some(page) = page else { return Ok(words.into()) };
        let print = turns.count_time(READING_TOKENS, page.read()).await?;
        drop((page, place));
        let seen = match print {
            Print::Document(text) if text.chars().count() > MAX_PRINT_CHARACTERS => {
                return Err(DecideError::TooMuchPrint(MAX_PRINT_CHARACTERS));
            }
            Print::Document(text) => text,
            Print::Incidental(print) if print.is_empty() => self.describe(scaled).await?,
            Print::Incidental(print) => {
                format!("{} It has the words \"{print}\".", self.describe(scaled).await?)
            }
        };
        Ok(format!("{words}\n\n{seen}").trim().into())
    }

    async fn describe(&self, pixels: Pixels) -> Result<String, DecideError> {
        let describer = self.decider.describer.get().await?;
        let (edge, (width, height)) = (describer.edge_pixels(), pixels.size());
        // The parts get views of their own where one view would lose over a third of the detail.
        let [columns, rows] = [width, height].map(|side| (2 * side).div_ceil(3 * edge));
        // A call for each part, and one each to cut, to see the whole and to write.
        let call_count = (columns * rows) as usize + 3;
        self.turns.progress.begin_part(SHARE, call_count * LONG_CALL_TOKENS);
        let cut = move || {
            let parts = (columns * rows > 1).then(|| pixels.squares(edge, columns, rows));
            Ok([pixels.squares(edge, 1, 1), parts.unwrap_or_default()].concat())
        };
        let (squares, eye) = (self.turns.run(LONG_CALL_TOKENS, cut).await?, Arc::clone(&describer));
        let see = move |squares: &[Vec<u8>]| Ok(squares.iter().map(|rgb| eye.see(rgb)).collect());
        let mut parts = self.turns.run_all(squares, |_| LONG_CALL_TOKENS, see).await?;
        let whole = parts.remove(0);
        let parts: Vec<_> = parts.chunks(columns as usize).map(<[_]>::to_vec).collect();
        self.turns.run(LONG_CALL_TOKENS, move || Ok(describer.describe(&whole, &parts))).await
    }
}
