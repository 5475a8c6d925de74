//! What the models that write text share: their vocabulary, greedy choice, and catching loops.

use std::path::PathBuf;

use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, MaxNum, Sum};

use crate::LoadError;

const MAX_LOOP_PERIOD_TOKENS: usize = 48;
/// People repeat themselves too, but seldom this often and for this long.
const MIN_LOOP_REPEATS: usize = 4;
const MIN_LOOP_TOKENS: usize = 24;

/// Unlike [`crate::Tokenizer`] it honours markers, so a caller's text goes to `encode_as_words`.
pub struct Vocabulary {
    inner: tokenizers::Tokenizer,
    path: PathBuf,
}

impl Vocabulary {
    pub fn load(files: &[PathBuf], model_size: usize) -> Result<Self, LoadError> {
        let path = files[0].clone();
        let inner =
            crate::vocabulary::load(files).map_err(|error| LoadError::unreadable(&path, error))?;
        if inner.get_vocab_size(true) > model_size {
            return Err(LoadError::unreadable(&path, "it has more tokens than the model"));
        }
        Ok(Self { inner, path })
    }

    pub fn marker(&self, token: &str) -> Result<u32, LoadError> {
        let missing = || LoadError::unreadable(&self.path, format!("it has no {token}"));
        self.inner.token_to_id(token).ok_or_else(missing)
    }

    pub fn token(&self, id: u32) -> Option<String> {
        self.inner.id_to_token(id)
    }

    pub fn encode(&self, text: &str) -> Vec<u32> {
        self.inner.encode(text, false).map(|tokens| tokens.get_ids().to_vec()).unwrap_or_default()
    }

    /// Every marker starts with `<`, so none is found in pieces that end there.
    pub fn encode_as_words(&self, text: &str) -> Vec<u32> {
        text.split_inclusive('<').flat_map(|piece| self.encode(piece)).collect()
    }

    /// Without markers.
    pub fn decode(&self, ids: &[u32]) -> String {
        self.inner.decode(ids, true).unwrap_or_default()
    }
}

pub fn largest(logits: &[f32]) -> f32 {
    MaxNum::new(logits).dispatch()
}

pub fn index_of_largest(logits: &[f32]) -> u32 {
    let most = largest(logits);
    logits.iter().position(|logit| *logit == most).unwrap_or(0) as u32
}

pub fn log_sum_exp(logits: &[f32]) -> f32 {
    let most = largest(logits).max(f32::MIN);
    let mut terms: Vec<f32> = logits.iter().map(|logit| logit - most).collect();
    Exp {}.map_mut(&mut terms);
    most + Sum::new(&terms).dispatch().ln()
}

/// If `tokens` end in a loop, how many of them stand before its second round.
pub fn length_before_loop(tokens: &[u32]) -> Option<usize> {
    (1..=MAX_LOOP_PERIOD_TOKENS).find_map(|period| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        let repeated = pairs.take_while(|(later, earlier)| later == earlier).count();
        let is_loop = repeated + period >= MIN_LOOP_TOKENS.max(MIN_LOOP_REPEATS * period);
        is_loop.then(|| tokens.len() - repeated)
    })
}

/// Numbers from 0 to 1 for the samples that models are calibrated on, the same on every run.
pub fn noise() -> impl FnMut() -> f32 {
    let mut state = 1_u32;
    move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 24) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::length_before_loop;

    #[test]
    fn a_loop_is_cut_after_its_first_round_and_a_short_repeat_is_not() {
        let after_two = |round: &[u32], count| [&[8, 9], &round.repeat(count)[..]].concat();
        assert_eq!(length_before_loop(&after_two(&[1, 2, 3], 8)), Some(5));
        assert_eq!(length_before_loop(&after_two(&[1], 24)), Some(3));
        assert_eq!(length_before_loop(&after_two(&[1, 2], 5)), None);
        assert_eq!(length_before_loop(&after_two(&(10..30).collect::<Vec<_>>(), 3)), None);
    }
}
