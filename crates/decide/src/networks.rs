//! The primitives, and the built-in models that provide them.

use std::sync::Arc;

use weirgate_nn::{Classifier, Embedder, Hub, LoadError, ModelFiles, Precision, Tokenizer};

use crate::ModelFault;

/// Only this much of a statement, a hint or a label is read.
pub const MAX_HYPOTHESIS_TOKENS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoder {
    /// Reads every label, and every passage of a long text.
    Fast,
    /// About eight times the work. Ranks the best of many labels.
    Precise,
}

/// Does the premise say what the hypothesis claims?
#[derive(Clone, Debug)]
pub struct Claim {
    pub premise: Arc<str>,
    pub hypothesis: Arc<str>,
}

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    /// The text's length for the entailment model.
    pub tokens: usize,
    /// How many of its letters stand in words that the models know whole.
    pub familiar_letters: usize,
}

/// Each call is one forward pass, and runs on a compute thread.
pub trait Networks: Send + Sync {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault>;

    /// A unit vector for each text.
    fn embed(&self, encoder: Encoder, texts: &[Arc<str>]) -> Result<Vec<Vec<f32>>, ModelFault>;

    /// The log-odds of each claim.
    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault>;

    /// The most tokens that a premise and a hypothesis may have together.
    fn capacity_tokens(&self) -> usize;
}

/// Which model fills which role: a name on the Hugging Face hub, or a folder.
#[derive(Clone, Debug)]
pub struct ModelNames {
    pub embed: String,
    pub shortlist: String,
    pub entail: String,
    pub span: String,
    pub tag: String,
    pub transcribe: String,
    pub see: String,
}

impl ModelNames {
    pub fn all(&self) -> [&str; 7] {
        let Self { embed, shortlist, entail, span, tag, transcribe, see } = self;
        [embed, shortlist, entail, span, tag, transcribe, see]
    }
}

impl Default for ModelNames {
    fn default() -> Self {
        Self {
            embed: "sentence-transformers/all-MiniLM-L6-v2".to_owned(),
            shortlist: "sentence-transformers/all-mpnet-base-v2".to_owned(),
            entail: "MoritzLaurer/deberta-v3-base-zeroshot-v2.0".to_owned(),
            span: "deepset/roberta-base-squad2".to_owned(),
            tag: "dslim/bert-base-NER".to_owned(),
            transcribe: "openai/whisper-base".to_owned(),
            see: "HuggingFaceTB/SmolVLM-256M-Instruct".to_owned(),
        }
    }
}

pub struct BuiltinNetworks {
    fast: Embedder,
    precise: Embedder,
    entailment: Classifier,
    entailment_index: usize,
}

impl BuiltinNetworks {
    /// Downloads what is missing, and loads the models one after another.
    pub async fn load(hub: &Hub, names: &ModelNames) -> Result<Self, LoadError> {
        let (embed, shortlist, entail) = tokio::try_join!(
            hub.fetch(&names.embed),
            hub.fetch(&names.shortlist),
            hub.fetch(&names.entail)
        )?;
        let entailment = load_model(Classifier::load, entail).await?;
        let is_entailment = |label: &String| label.eq_ignore_ascii_case("entailment");
        let entailment_index =
            entailment.labels().iter().position(is_entailment).ok_or_else(|| {
                LoadError::Unsupported(format!("{} has no label named entailment", names.entail))
            })?;
        let fast = load_model(Embedder::load, embed).await?;
        let precise = load_model(Embedder::load, shortlist).await?;
        Ok(Self { fast, precise, entailment, entailment_index })
    }
}

pub(crate) async fn load_model<Model: Send + 'static>(
    load: fn(&ModelFiles, Precision) -> Result<Model, LoadError>,
    files: ModelFiles,
) -> Result<Model, LoadError> {
    let loaded = tokio::task::spawn_blocking(move || load(&files, Precision::Int8)).await;
    loaded.map_err(|error| LoadError::Unsupported(error.to_string()))?
}

pub(crate) fn first_ids(
    tokenizer: &Tokenizer,
    text: &str,
    most: usize,
) -> Result<Vec<u32>, ModelFault> {
    let mut ids = tokenizer.encode(text)?.ids;
    ids.truncate(most);
    Ok(ids)
}

impl From<weirgate_nn::TokenizeError> for ModelFault {
    fn from(_: weirgate_nn::TokenizeError) -> Self {
        Self("the tokenizer failed")
    }
}

impl Networks for BuiltinNetworks {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault> {
        let is_letter = |c: Option<char>| c.is_some_and(char::is_alphabetic);
        let familiar_letters = (self.fast.tokenizer().encode(text)?.byte_ranges.into_iter())
            .filter_map(|range| {
                let (before, after) = (text.get(..range.start)?, text.get(range.end..)?);
                let is_whole =
                    !is_letter(before.chars().next_back()) && !is_letter(after.chars().next());
                is_whole.then(|| text[range].bytes().filter(u8::is_ascii_alphabetic).count())
            })
            .sum();
        let tokens = self.entailment.tokenizer().encode(text)?.ids.len();
        Ok(Measure { tokens, familiar_letters })
    }

    fn embed(&self, encoder: Encoder, texts: &[Arc<str>]) -> Result<Vec<Vec<f32>>, ModelFault> {
        let model = match encoder {
            Encoder::Fast => &self.fast,
            Encoder::Precise => &self.precise,
        };
        let tokenizer = model.tokenizer();
        let sequences = texts
            .iter()
            .map(|text| {
                Ok(tokenizer.single(&first_ids(tokenizer, text, tokenizer.capacity_tokens())?))
            })
            .collect::<Result<Vec<_>, ModelFault>>()?;
        Ok(model.embed(&sequences))
    }

    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        let tokenizer = self.entailment.tokenizer();
        let sequence = |claim: &Claim| {
            let hypothesis = first_ids(tokenizer, &claim.hypothesis, MAX_HYPOTHESIS_TOKENS)?;
            let room = tokenizer.capacity_tokens() - hypothesis.len();
            Ok(tokenizer.pair(&first_ids(tokenizer, &claim.premise, room)?, &hypothesis))
        };
        let sequences = claims.iter().map(sequence).collect::<Result<Vec<_>, ModelFault>>()?;
        let log_odds = |mut logits: Vec<f32>| {
            let entailed = logits.swap_remove(self.entailment_index);
            let odds_against: f32 = logits.iter().map(|other| (other - entailed).exp()).sum();
            Some(-odds_against.ln())
                .filter(|odds| odds.is_finite())
                .ok_or(ModelFault("not a number"))
        };
        self.entailment.logits(&sequences).into_iter().map(log_odds).collect()
    }

    fn capacity_tokens(&self) -> usize {
        self.entailment.tokenizer().capacity_tokens()
    }
}
