use super::Source;
use super::encoder::Encoder;
use crate::layers::{Batch, Dense, Keep};
use crate::{LoadError, ModelFiles, Precision, Sequence, Tokenizer};

/// A second text of this many tokens is never narrowed.
const LEAST_KEPT_TOKENS: usize = 24;
/// A token is as promising as the best within the first distance, on average within the second.
const NEIGHBOURS: [usize; 2] = [2, 4];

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
    ///
    /// `kept_shares` has, for each of the last layers, the share of a pair's second text that it
    /// reads: the tokens to which the head, asked early, gives the most. The others get no logits.
    pub fn logits(&self, sequences: &[Sequence], kept_shares: &[f32]) -> Vec<Vec<Vec<f32>>> {
        let mut kept: Vec<Vec<usize>> =
            sequences.iter().map(|sequence| (0..sequence.ids.len()).collect()).collect();
        let narrow = |done: usize, batch: &mut Batch| {
            let index = (done + kept_shares.len()).checked_sub(self.encoder.layers.len());
            // Relative positions would shift with the rows.
            if let Some(index) = index.filter(|_| self.encoder.embeddings.has_positions()) {
                self.narrow(batch, sequences.iter().zip(&mut kept), kept_shares[index]);
            }
        };
        let first = self.encoder.embeddings.apply(sequences);
        let batch = self.encoder.forward_with(first, None, Keep::AllRows, narrow);
        let of_sequence = |((sequence, kept), start): ((&Sequence, Vec<usize>), usize)| {
            let mut logits = vec![Vec::new(); sequence.ids.len()];
            for (row, token) in (start..).zip(kept) {
                logits[token] = self.output.apply_to_row(batch.hidden.row(row));
            }
            logits
        };
        sequences.iter().zip(kept).zip(batch.starts()).map(of_sequence).collect()
    }

    /// Each sequence comes with its tokens that still have a row.
    fn narrow<'a>(
        &self,
        batch: &mut Batch,
        sequences: impl Iterator<Item = (&'a Sequence, &'a mut Vec<usize>)>,
        share: f32,
    ) {
        let (mut rows, mut lengths) = (Vec::new(), Vec::new());
        for ((sequence, kept), start) in sequences.zip(batch.starts()) {
            let (first, closing) = (sequence.second_start.min(kept.len() - 1), kept.len() - 1);
            let count = (share * (sequence.ids.len() - 1 - first) as f32).ceil() as usize;
            let promise = |at: usize| {
                let logits = self.output.apply_to_row(batch.hidden.row(start + at));
                logits.into_iter().fold(f32::MIN, f32::max)
            };
            let promises = spread(&(first..closing).map(promise).collect::<Vec<_>>());
            let mut best: Vec<usize> = (first..closing).collect();
            best.sort_by(|a, b| promises[b - first].total_cmp(&promises[a - first]));
            best.truncate(count.max(LEAST_KEPT_TOKENS));
            best.extend((0..first).chain([closing]));
            best.sort_unstable();
            rows.extend(best.iter().map(|at| start + at));
            lengths.push(best.len());
            *kept = best.into_iter().map(|at| kept[at]).collect();
        }
        (batch.hidden, batch.lengths) = (batch.hidden.select_rows(rows.into_iter()), lengths);
    }
}

/// Lets the words around a promising token share in its promise.
fn spread(promises: &[f32]) -> Vec<f32> {
    let around =
        |at: usize, reach: usize| at.saturating_sub(reach)..promises.len().min(at + reach + 1);
    let peak = |at| promises[around(at, NEIGHBOURS[0])].iter().copied().fold(f32::MIN, f32::max);
    let peaks: Vec<f32> = (0..promises.len()).map(peak).collect();
    let mean = |near: &[f32]| near.iter().sum::<f32>() / near.len() as f32;
    (0..peaks.len()).map(|at| mean(&peaks[around(at, NEIGHBOURS[1])])).collect()
}
