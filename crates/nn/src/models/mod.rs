//! Whole models: a family's layers, and the head for one task.

mod bart;
mod classifier;
mod describer;
mod embedder;
mod encoder;
mod sharing;
mod tagger;
mod whisper;

pub use classifier::Classifier;
pub use describer::{Describer, Seen};
pub use embedder::Embedder;
pub use tagger::Tagger;
pub use whisper::{Heard, Language, SAMPLES_PER_SECOND, Segment, WINDOW_SAMPLES, Whisper, Written};

use crate::config::Config;
use crate::weights::Weights;
use crate::{LoadError, ModelFiles, Precision, Sequence, Tokenizer};

/// Text that shows each layer which of its channels run large. Only its variety matters.
const SAMPLE_PAIRS: [(&str, &str); 6] = [
    ("my parcel never arrived, where is it??", "This text is about a late delivery."),
    ("What a wonderful film! I laughed until I cried.", "The writer did not enjoy it."),
    (
        "The committee met in Geneva on 14 March 2019 and, after a long debate, rejected the \
         proposal by 12 votes to 7. Its chair resigned the next day; nobody has replaced her.",
        "Was the proposal accepted?",
    ),
    (
        "INVOICE #A-20931\nSubtotal: $1,280.50\nTax (8%): $102.44\nContact: sales@example.com",
        "The document asks for a payment.",
    ),
    (
        "Plants turn light, water and carbon dioxide into sugar, which they store in their roots.",
        "This example is about sports.",
    ),
    ("Please don't close my account. I can't log in and it's urgent", "The user needs help."),
];

/// A model's files, opened.
struct Source {
    config: Config,
    tokenizer: Tokenizer,
    weights: Weights,
    precision: Precision,
    sample: Vec<Sequence>,
}

impl Source {
    fn open(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let config = Config::read(&files.config)?;
        let weights = Weights::open(&files.weights)?;
        let tokenizer = Tokenizer::load(&files.tokenizer, config.max_sequence_tokens())?;
        let unreadable = |reason: &str| LoadError::unreadable(&files.tokenizer[0], reason);
        if tokenizer.vocabulary_size() > config.vocab_size {
            return Err(unreadable("it has more tokens than the model"));
        }
        let half_capacity = tokenizer.capacity_tokens() / 2;
        let ids = |text| {
            let tokens = tokenizer.encode(text).map_err(|error| unreadable(&error.to_string()))?;
            Ok(tokens.ids.into_iter().take(half_capacity).collect::<Vec<u32>>())
        };
        let sample = SAMPLE_PAIRS
            .iter()
            .map(|(first, second)| Ok(tokenizer.pair(&ids(first)?, &ids(second)?)))
            .collect::<Result<_, LoadError>>()?;
        Ok(Self { config, tokenizer, weights, precision, sample })
    }
}
