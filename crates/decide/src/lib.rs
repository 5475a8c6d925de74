//! Decisions about text and images, and transcripts. An [`Inquiry`] puts a request's [`Task`]s to
//! the [`Cascade`], which asks one [`Tier`] after another while their confidence is low.
//!
//! The tier of the built-in networks sees the text models only through [`Networks`] and
//! [`SpanFinders`], and takes every fitted number and every prompt from a [`Profile`].
#![forbid(unsafe_code)]

mod cascade;
mod distribution;
mod doubts;
mod error;
pub mod fit;
mod inquiry;
mod languages;
mod learning;
mod models;
mod profile;
mod scores;
mod tasks;
mod tiers;
pub mod work;

pub use cascade::Cascade;
pub use distribution::Distribution;
pub use error::DecideError;
pub use inquiry::Inquiry;
pub use learning::{
    Assessment, Confusion, Embedding, Example, Learnt, MAX_TAUGHT_LABELS, Suspect, Teaching,
    Threshold, text_key,
};
pub use models::{
    Claim, Class, Encoder, Group, Lexicon, Measure, ModelNames, Models, Name, Networks, Question,
    Role, Span, SpanFinders, Stage,
};
pub use profile::sections::Calling as CallingProfile;
pub use profile::{Calibration, Profile, ProfileError, ProfileFile};
pub use scores::{Observation, Proposal};
pub use tasks::schema::{Format, Pattern, Rules, plain};
pub use tasks::{
    Answer, Entity, Evidence, Extraction, Field, Framing, Hints, Label, Level, Node, Outcome,
    Posed, Shape, StatePart, Task, Verdict, Verification, Wording, with_distinct_keys,
};
pub use tiers::{
    ChatEngine, DecisionServer, EngineTier, LearntTier, Means, NetworksTier, ServerTier, Tier,
};
// The types of lower crates that stand in this one's signatures.
pub use weirgate_document::Excerpt;
pub use weirgate_media::pdf::PdfReader;
pub use weirgate_perceive::{Image, Pdf, SpeechHints, Transcript, TranscriptSegment};
pub use weirgate_slots::{ModelFault, Progress, SlotError, Slots, Tenant, Turns};
