//! The one table of model roles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Its name in lower case is its key under `[models]`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Embed,
    Shortlist,
    Entail,
    Span,
    Tag,
    #[serde(rename = "multilingual_embed")]
    MultilingualEmbed,
    #[serde(rename = "multilingual_entail")]
    MultilingualEntail,
    Transcribe,
    #[serde(rename = "multilingual_transcribe")]
    MultilingualTranscribe,
    See,
}

/// Roles whose models are loaded together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Networks,
    SpanFinders,
    MultilingualNetworks,
    Hearing,
    MultilingualHearing,
    Sight,
}

/// When a server loads a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    BeforeReady,
    AfterReady,
    OnFirstUse,
}

const WHISPER: &str = "openai/whisper-base";

/// Each role's group and default model.
const ROLES: [(Role, Group, &str); 10] = [
    (Role::Embed, Group::Networks, "sentence-transformers/all-MiniLM-L6-v2"),
    (Role::Shortlist, Group::Networks, "sentence-transformers/all-mpnet-base-v2"),
    (Role::Entail, Group::Networks, "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"),
    (Role::Span, Group::SpanFinders, "deepset/roberta-base-squad2"),
    (Role::Tag, Group::SpanFinders, "dslim/bert-base-NER"),
    (
        Role::MultilingualEmbed,
        Group::MultilingualNetworks,
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    (
        Role::MultilingualEntail,
        Group::MultilingualNetworks,
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    ),
    (Role::Transcribe, Group::Hearing, WHISPER),
    (Role::MultilingualTranscribe, Group::MultilingualHearing, "openai/whisper-small"),
    (Role::See, Group::Sight, "HuggingFaceTB/SmolVLM-256M-Instruct"),
];

impl Group {
    pub fn roles(self) -> impl Iterator<Item = Role> {
        ROLES.into_iter().filter(move |(_, group, _)| *group == self).map(|(role, ..)| role)
    }

    pub fn stage(self) -> Stage {
        match self {
            Self::Networks => Stage::BeforeReady,
            Self::SpanFinders => Stage::AfterReady,
            Self::MultilingualNetworks
            | Self::Hearing
            | Self::MultilingualHearing
            | Self::Sight => Stage::OnFirstUse,
        }
    }
}

/// Which model fills which role: a name on the Hugging Face hub, or a folder.
#[derive(Clone, Debug)]
pub struct ModelNames(BTreeMap<Role, String>);

impl ModelNames {
    pub fn of(&self, role: Role) -> &str {
        &self.0[&role]
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }
}

/// The roles that are left out get their defaults.
impl FromIterator<(Role, String)> for ModelNames {
    fn from_iter<Chosen: IntoIterator<Item = (Role, String)>>(chosen: Chosen) -> Self {
        let defaults = ROLES.into_iter().map(|(role, _, name)| (role, name.to_owned()));
        let mut chosen: BTreeMap<Role, String> = chosen.into_iter().collect();
        // A Whisper that the operator chose hears every language, unless a second is named.
        if let Some(name) = chosen.get(&Role::Transcribe).filter(|name| *name != WHISPER).cloned() {
            chosen.entry(Role::MultilingualTranscribe).or_insert(name);
        }
        Self(defaults.chain(chosen).collect())
    }
}

impl Default for ModelNames {
    fn default() -> Self {
        Self::from_iter([])
    }
}
