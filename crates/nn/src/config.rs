//! What `config.json` says about a model's shape.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::LoadError;
use crate::geometry::Geometry;

/// No sequence is longer, whatever the model allows: attention costs the square of the length.
const MAX_SEQUENCE_TOKENS: usize = 512;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
pub enum Family {
    #[serde(rename = "bert")]
    Bert,
    #[serde(rename = "roberta", alias = "xlm-roberta")]
    Roberta,
    #[serde(rename = "mpnet")]
    Mpnet,
    #[serde(rename = "deberta-v2")]
    Deberta,
    #[serde(rename = "bart")]
    Bart,
}

/// BART names the same settings differently, hence the aliases.
#[derive(Debug, Deserialize)]
pub struct Config {
    #[serde(rename = "model_type")]
    pub family: Family,
    #[serde(alias = "d_model")]
    pub hidden_size: usize,
    #[serde(alias = "encoder_attention_heads")]
    pub num_attention_heads: usize,
    #[serde(alias = "encoder_ffn_dim")]
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    #[serde(alias = "activation_function")]
    hidden_act: String,
    #[serde(default = "default_layer_norm_eps")]
    pub layer_norm_eps: f32,
    #[serde(default)]
    pub type_vocab_size: usize,
    #[serde(default)]
    pub id2label: BTreeMap<usize, String>,

    #[serde(default)]
    pub decoder_layers: usize,
    #[serde(default)]
    pub decoder_start_token_id: u32,
    #[serde(default)]
    scale_embedding: bool,

    #[serde(default)]
    pub position_buckets: usize,
    #[serde(default)]
    share_att_key: bool,
    #[serde(default)]
    position_biased_input: bool,
    #[serde(default)]
    conv_kernel_size: usize,
}

fn default_layer_norm_eps() -> f32 {
    1e-5
}

pub fn read_json<Settings: DeserializeOwned>(path: &Path) -> Result<Settings, LoadError> {
    let bytes = std::fs::read(path).map_err(|error| LoadError::unreadable(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| LoadError::unreadable(path, error))
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, LoadError> {
        let config: Self = read_json(path)?;
        config.geometry().check()?;
        match config.unsupported_feature() {
            Some(feature) => Err(LoadError::Unsupported(format!("{}: {feature}", path.display()))),
            None => Ok(config),
        }
    }

    fn unsupported_feature(&self) -> Option<&'static str> {
        let is_deberta_v3 = self.share_att_key
            && self.position_buckets >= 4
            && !self.position_biased_input
            && self.conv_kernel_size == 0;
        if self.hidden_act != "gelu" {
            Some("the activation must be gelu")
        } else if self.family == Family::Deberta && !is_deberta_v3 {
            Some("of the DeBERTa models, only v3 is served")
        } else if self.scale_embedding {
            Some("scale_embedding must be off")
        } else if self.max_position_embeddings < 128 {
            Some("the model must read at least 128 tokens")
        } else {
            None
        }
    }

    pub fn geometry(&self) -> Geometry {
        Geometry {
            hidden_size: self.hidden_size,
            head_count: self.num_attention_heads,
            intermediate_size: self.intermediate_size,
            norm_epsilon: self.layer_norm_eps,
            normalizes_first: false,
        }
    }

    pub fn max_sequence_tokens(&self) -> usize {
        (self.max_position_embeddings - self.unused_positions()).min(MAX_SEQUENCE_TOKENS)
    }

    /// How many of `max_position_embeddings` come before the first token's.
    pub fn unused_positions(&self) -> usize {
        if matches!(self.family, Family::Roberta | Family::Mpnet) { 2 } else { 0 }
    }
}
