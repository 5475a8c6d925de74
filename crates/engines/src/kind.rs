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
    #[serde(alias = "ollaya")]
    OpenAi,
}

impl Kind {
    /// The options of a choice at `/v1/systemone` that every model of such a server takes.
    pub fn max_options(self) -> usize {
        match self {
            Self::Ollama => 26,
            Self::LlamaCpp => 52,
            Self::Vllm | Self::Sglang | Self::OpenAi => 64,
        }
    }

    /// Likewise the questions of a call. llama.cpp sets no limit.
    pub fn max_questions(self) -> usize {
        match self {
            Self::Ollama => 64,
            Self::LlamaCpp => usize::MAX,
            Self::Vllm | Self::Sglang | Self::OpenAi => 32,
        }
    }

    /// Whether all callers share one prompt cache, since it takes no salt.
    pub fn shares_its_cache(self) -> bool {
        matches!(self, Self::LlamaCpp | Self::Ollama)
    }
}
