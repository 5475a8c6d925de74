use super::Source;
use super::encoder::Encoder;
use crate::layers::{Dense, Keep};
use crate::{LoadError, ModelFiles, Precision, Sequence, Tokenizer};

/// A model that gives every token some logits: one for each tag, or one each for the start and the
/// end of an answer.
pub struct Tagger {
    tokenizer: Tokenizer,
    labels: Vec<String>,
    encoder: Encoder,
    output: Dense,
}

impl Tagger {
    pub fn load_tags(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        let source = Source::open(files, precision)?;
        let labels = source.config.id2label.values().cloned().collect();
        Self::load(source, "classifier", labels)
    }

    pub fn load_answers(files: &ModelFiles, precision: Precision) -> Result<Self, LoadError> {
        Self::load(
            Source::open(files, precision)?,
            "qa_outputs",
            vec!["start".to_owned(), "end".to_owned()],
        )
    }

    fn load(source: Source, head: &str, labels: Vec<String>) -> Result<Self, LoadError> {
        let output = Dense::load(&source.weights, head, source.config.hidden_size, labels.len())?;
        Ok(Self { encoder: Encoder::load(&source)?, tokenizer: source.tokenizer, labels, output })
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// For each sequence, the logits of each of its tokens, in one forward pass.
    pub fn logits(&self, sequences: &[Sequence]) -> Vec<Vec<Vec<f32>>> {
        let batch = self.encoder.forward(sequences, None, Keep::AllRows);
        let of_sequence = |(start, length): (usize, &usize)| {
            (start..start + length)
                .map(|row| self.output.apply_to_row(batch.hidden.row(row)))
                .collect()
        };
        batch.starts().zip(&batch.lengths).map(of_sequence).collect()
    }
}
