use serde::{Deserialize, Serialize};

/// Which server an engine is, and so which quirks it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[serde(rename = "llama.cpp")]
    LlamaCpp,
    Vllm,
    Sglang,
    Ollama,
    /// Any other compatible server.
    OpenAi,
}

impl Kind {
    /// Whether all callers share one prompt cache, since it takes no salt.
    pub fn shares_its_cache(self) -> bool {
        matches!(self, Self::LlamaCpp | Self::Ollama)
    }
}
