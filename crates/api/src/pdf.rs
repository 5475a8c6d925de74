//! A request's PDF: how it is sent, and what its pages cost.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::OnceCell;
use weirgate_decide::{Inquiry, Pdf};
use weirgate_media::Printed;
use weirgate_media::pdf::{MAX_PDF_BYTES, PdfError, PdfFile};

use crate::ApiError;
use crate::encoded::{EncodingError, decode_file};
use crate::json::{tokens_of_length, utf16_length};

pub struct SentPdf {
    file: PdfFile,
    /// The least that a page costs.
    page_tokens: u64,
    opened: OnceCell<Opened>,
}

struct Opened {
    pdf: Pdf,
    page_count: usize,
    /// Without what OCR may add.
    tokens: u64,
}

impl SentPdf {
    pub fn parse(sent: &Value, page_tokens: u64) -> Result<Self, ApiError> {
        let bytes = decode_file(sent, MAX_PDF_BYTES).map_err(|error| match error {
            EncodingError::Invalid => ApiError::InvalidDocument(
                "send base64 or a data URL of a PDF file; a URL is never fetched".to_owned(),
            ),
            EncodingError::TooLarge => PdfError::TooManyBytes.into(),
        })?;
        Ok(Self { file: PdfFile::inspect(bytes)?, page_tokens, opened: OnceCell::new() })
    }

    /// The spaces that keep a page's columns are not the caller's, so a run of them counts as one.
    fn tokens_of(&self, pages: &[Printed]) -> u64 {
        let of_page = |page: &Printed| {
            let length: usize = page.text.split_whitespace().map(|it| utf16_length(it) + 1).sum();
            tokens_of_length(length.saturating_sub(1)).max(self.page_tokens)
        };
        pages.iter().map(of_page).sum()
    }

    async fn opened(&self, inquiry: &Inquiry<'_>) -> Result<&Opened, ApiError> {
        let open = || async {
            let pdf = inquiry.open_pdf(&self.file).await?;
            let pages = pdf.unscanned_pages();
            Ok(Opened { pdf, page_count: pages.len(), tokens: self.tokens_of(&pages) })
        };
        self.opened.get_or_try_init(open).await
    }

    pub async fn unscanned_text(&self, inquiry: &Inquiry<'_>) -> Result<Arc<str>, ApiError> {
        Ok(Printed::join(self.opened(inquiry).await?.pdf.unscanned_pages()).text.into())
    }

    /// Until it is opened, only its first page is certain.
    pub fn pages_and_tokens(&self) -> (usize, u64) {
        self.opened.get().map_or((1, self.page_tokens), |it| (it.page_count, it.tokens))
    }

    /// Returns the text, where its pages end, and what they cost.
    pub async fn read(
        &self,
        inquiry: &mut Inquiry<'_>,
        words: &str,
    ) -> Result<(Arc<str>, Vec<usize>, u64), ApiError> {
        let mut pages = inquiry.read_pdf(&self.opened(inquiry).await?.pdf).await?;
        let (page_count, tokens) = (pages.len(), self.tokens_of(&pages));
        // Last, so that an instruction is not taken for the document's heading.
        if !words.trim().is_empty() {
            pages.push(Printed { text: words.to_owned(), doubts: Vec::new() });
        }
        let whole = Printed::join(pages);
        let page_ends = whole.page_ends().take(page_count).collect();
        Ok((inquiry.rely_on(whole), page_ends, tokens))
    }
}
