//! What the built-in model has to say, in either API.

use crate::json::{tokens_of_length, utf16_length};

pub enum Said {
    /// The JSON that a schema asked for.
    Data(String),
    Call {
        name: String,
        arguments: String,
    },
    Nothing,
}

pub struct Reply {
    pub said: Said,
    pub input_tokens: u64,
    pub created_second: i64,
}

impl Reply {
    pub fn output_tokens(&self) -> u64 {
        match &self.said {
            Said::Data(json) | Said::Call { arguments: json, .. } => {
                tokens_of_length(utf16_length(json))
            }
            Said::Nothing => 0,
        }
    }
}
