//! The names of the built-in models, and of replies.

pub const MODEL: &str = "decision-machine-1";
pub const AUDIO_MODEL: &str = "rakeaudio";

pub fn random_id(prefix: &str) -> String {
    format!("{prefix}{:024x}", rand::random::<u128>() >> 32)
}
