//! Transformer inference on the CPU: safetensors weights, int8 layers, and the BERT, RoBERTa,
//! MPNet, DeBERTa-v3, BART, Whisper and SmolVLM families built from them.
//!
//! Sequences are packed end to end without padding, and every row is quantized on its own, so a
//! sequence's result depends on no other in its batch, except a lead whose reading it shares.

mod approximate;
mod compute;
mod config;
mod direction;
mod discriminant;
mod error;
mod generation;
mod geometry;
mod hub;
mod kernel;
mod layers;
mod matrix;
mod models;
mod pins;
mod simd;
mod tokenizer;
mod vocabulary;
mod weights;

pub use compute::ComputePool;
pub use direction::Direction;
pub use discriminant::{Basis, Discriminant, Moments, Solution};
pub use error::LoadError;
pub use hub::{Hub, ModelFiles, identity};
pub use layers::{Precision, dot};
pub use models::{
    Classifier, Describer, Embedder, Heard, Language, SAMPLES_PER_SECOND, Seen, Segment, Tagger,
    WINDOW_SAMPLES, Whisper, Written,
};
pub use tokenizer::{Sequence, TokenizeError, Tokenizer, Tokens};
