//! The file that a request may carry in place of a text.

use std::sync::Arc;

use weirgate_decide::Inquiry;

use crate::ApiError;
use crate::image::SentImage;
use crate::pdf::SentPdf;

pub enum Attachment {
    Image(SentImage),
    Pdf(SentPdf),
}

/// What a decided text was read from.
pub enum Origin {
    Text,
    Image,
    /// Where each page ends, in code points.
    Pdf(Vec<usize>),
}

/// An attachment and the caller's words beside it, as one text.
pub struct Reading {
    pub text: Arc<str>,
    pub origin: Origin,
    /// What the attachment costs.
    pub tokens: u64,
}

impl Attachment {
    /// Of a PDF, the text that it gives without OCR. Its pages and tokens are known from then on.
    pub async fn open(&self, inquiry: &Inquiry<'_>) -> Result<Option<Arc<str>>, ApiError> {
        match self {
            Self::Image(_) => Ok(None),
            Self::Pdf(pdf) => pdf.unscanned_text(inquiry).await.map(Some),
        }
    }

    /// As many texts as it counts for, and the least that it costs.
    pub fn texts_and_tokens(&self) -> (usize, u64) {
        match self {
            Self::Image(image) => (1, image.tokens),
            Self::Pdf(pdf) => pdf.pages_and_tokens(),
        }
    }

    pub async fn read(&self, inquiry: &mut Inquiry<'_>, words: &str) -> Result<Reading, ApiError> {
        match self {
            Self::Image(SentImage { image, tokens }) => {
                let text = inquiry.look_at(image, words).await?;
                Ok(Reading { text, origin: Origin::Image, tokens: *tokens })
            }
            Self::Pdf(pdf) => {
                let (text, page_ends, tokens) = pdf.read(inquiry, words).await?;
                Ok(Reading { text, origin: Origin::Pdf(page_ends), tokens })
            }
        }
    }
}
