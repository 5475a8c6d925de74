//! Audio, image and PDF files into samples, pixels and text. A file's bytes say what it is, and its
//! claims about its size are checked before anything is decoded.
#![forbid(unsafe_code)]

mod audio;
pub mod pdf;
mod picture;
mod print;
mod scan;
mod typeset;

pub use audio::{AudioError, Recording, SAMPLES_PER_SECOND, Samples};
pub use picture::{ImageError, Picture, Pixels};
pub use print::{OcrError, Page, Print};
pub use typeset::{Doubt, PAGE_BREAK, Printed, Word};
