//! A PDF into the text of its pages: from their text layers, and by OCR where those fall short.

use weirgate_media::pdf::{Band, PdfError, PdfFile, PdfReader, TextLayer};
use weirgate_media::{Page, Printed};
use weirgate_slots::{LONG_CALL_TOKENS, Turns};

use crate::PerceiveError;
use crate::sight::{READING_TOKENS, SHARE};

/// Drawing a page, preparing it and reading it.
const SCAN_TOKENS: usize = 2 * LONG_CALL_TOKENS + READING_TOKENS;

/// A file whose text layers have been read, and whose scans have not.
pub struct Pdf {
    file: PdfFile,
    reader: PdfReader,
    layers: Vec<TextLayer>,
}

impl Pdf {
    pub async fn open(
        turns: &Turns<'_>,
        reader: &PdfReader,
        file: &PdfFile,
    ) -> Result<Self, PerceiveError> {
        let _place = turns.place_for_pdf().await?;
        let layers = reader.text_layers(file).await?;
        Ok(Self { file: file.clone(), reader: reader.clone(), layers })
    }

    /// Each page, as far as it is known without OCR.
    pub fn unscanned_pages(&self) -> Vec<Printed> {
        self.layers.iter().map(|layer| layer.clone().with_scan(Printed::default())).collect()
    }

    pub async fn pages(&self, turns: &Turns<'_>) -> Result<Vec<Printed>, PerceiveError> {
        let scan_count = self.layers.iter().filter_map(TextLayer::scanned_band).count();
        if scan_count > 0 {
            let share = (scan_count as f64 / (scan_count + 1) as f64).max(SHARE);
            turns.progress.begin_part(share, scan_count * SCAN_TOKENS);
        }
        let mut pages = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            let scan = match layer.scanned_band() {
                Some(band) => self.scan(turns, index, band).await?,
                None => Printed::default(),
            };
            pages.push(layer.clone().with_scan(scan));
        }
        match pages.iter().all(|page| page.text.is_empty()) {
            true => Err(PdfError::NoText.into()),
            false => Ok(pages),
        }
    }

    /// Each page queues anew among the images, so that a long scan holds nobody up.
    async fn scan(
        &self,
        turns: &Turns<'_>,
        page_index: usize,
        band: Band,
    ) -> Result<Printed, PerceiveError> {
        let _place = turns.place_for_image().await?;
        let drawing = self.reader.draw(&self.file, page_index, band);
        let pixels = turns.count_time(LONG_CALL_TOKENS, drawing).await?;
        let page = turns.run(LONG_CALL_TOKENS, move || Ok(Page::new(&pixels))).await?;
        Ok(turns.count_time(READING_TOKENS, page.read_as_document()).await?)
    }
}
