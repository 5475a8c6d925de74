//! Every fitted number and every prompt, for one language and one set of models.

mod features;
pub mod languages;
mod layers;
mod prompt;
pub mod sections;

pub use features::Features;
pub use layers::{Calibration, ProfileError, ProfileFile};
pub use prompt::Prompt;
pub use sections::Profile;
