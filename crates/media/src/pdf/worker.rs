//! The process that interprets a PDF. It reads an order and a file, writes its result, and ends.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning, TransformExt};
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};
use rlimit::Resource;
use serde::{Deserialize, Serialize};

use super::layer::{open, text_layers};
use super::{Band, MAX_TEXT_BYTES, PdfError};

/// The argument for which the program calls [`work`].
pub const COMMAND: &str = "read-pdf";
/// Enough for a colour scan of a page at 600 dots an inch.
const MEMORY_BYTES: u64 = 768 << 20;
/// Processor time, so that a busy machine refuses no more files than an idle one.
const TEXT_SECONDS: u64 = 10;
const DRAWING_SECONDS: u64 = 30;
const PIXELS_PER_POINT: f64 = 300.0 / 72.0;
/// A larger page is drawn smaller. This is A4 at about 290 dots an inch.
const MAX_PIXELS: f64 = 8_000_000.0;
const MAX_EDGE_PIXELS: f64 = 16_000.0;

/// Sent as a line of JSON before the file. The reply is a line of JSON too, with a `Result`.
#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Gives each page's text layer.
    Text,
    /// Gives a width and a height, and after that line the pixels in RGB.
    Draw { page_index: usize, band: Band },
}

/// Binds this process to its limits, which the kernel enforces by ending it.
pub fn work() -> io::Result<()> {
    let mut input = io::stdin().lock();
    let mut line = String::new();
    input.read_line(&mut line)?;
    let order: Order = serde_json::from_str(&line)?;
    let seconds = if matches!(order, Order::Text) { TEXT_SECONDS } else { DRAWING_SECONDS };
    lower(Resource::CORE, 0)?;
    lower(Resource::CPU, seconds)?;
    // Other systems do not count mapped memory against this limit.
    if cfg!(target_os = "linux") {
        lower(Resource::DATA, MEMORY_BYTES)?;
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let reply = open(bytes).and_then(|pdf| match order {
        Order::Text => text_reply(&pdf),
        Order::Draw { page_index, band } => draw(&pdf, page_index, band),
    });
    let mut output = io::stdout().lock();
    output.write_all(&reply.unwrap_or_else(|error| line_of(Err::<(), _>(error))))?;
    output.flush()
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = limit.min(resource.get()?.1);
    resource.set(limit, limit)
}

fn line_of(result: Result<impl Serialize, PdfError>) -> Vec<u8> {
    format!("{}\n", serde_json::json!(result)).into_bytes()
}

fn text_reply(pdf: &Pdf) -> Result<Vec<u8>, PdfError> {
    let line = line_of(Ok(text_layers(pdf)?));
    if line.len() > MAX_TEXT_BYTES { Err(PdfError::TooMuchText) } else { Ok(line) }
}

fn draw(pdf: &Pdf, page_index: usize, band: Band) -> Result<Vec<u8>, PdfError> {
    let page = pdf.pages().get(page_index).ok_or(PdfError::Damaged)?;
    let points = [f64::from(page.render_dimensions().0), band.bottom - band.top];
    let scale = PIXELS_PER_POINT
        .min((MAX_PIXELS / (points[0] * points[1])).sqrt())
        .min(MAX_EDGE_PIXELS / points[0].max(points[1]));
    let [width, height] = points.map(|length| ((length * scale) as u16).max(1));
    let to_band = Affine::scale(scale)
        * Affine::translate((0.0, -band.top))
        * page.initial_transform(true).to_kurbo();
    let has_lost_picture = Arc::new(AtomicBool::new(false));
    let noted = Arc::clone(&has_lost_picture);
    let warning_sink = Arc::new(move |warning| {
        noted
            .fetch_or(matches!(warning, InterpreterWarning::ImageDecodeFailure), Ordering::Relaxed);
    });
    let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
    let (cache, mut context) = (RenderCache::new(), RenderContext::new(width, height));
    hayro::render_into(page, &cache, &settings, &RenderSettings::default(), &mut context, to_band);
    if has_lost_picture.load(Ordering::Relaxed) {
        return Err(PdfError::Damaged);
    }
    context.flush();
    let mut pixmap = Pixmap::new(width, height);
    let on_white =
        RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    let mut reply = line_of(Ok([width, height]));
    pixmap.data().iter().for_each(|pixel| reply.extend_from_slice(&[pixel.r, pixel.g, pixel.b]));
    Ok(reply)
}
