//! `[models]`: a model for each role, and the profile that suits them.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{IntoDeserializer, MapAccess, Visitor, value};
use serde::{Deserialize, Deserializer};
use weirgate_decide::{ModelNames, ProfileError, ProfileFile, Role};

use super::ConfigError;

#[derive(Debug)]
pub struct Models {
    pub builtin: bool,
    pub names: ModelNames,
    profile_path: Option<PathBuf>,
    pub profile: Option<ProfileFile>,
}

impl Default for Models {
    fn default() -> Self {
        Self { builtin: true, names: ModelNames::default(), profile_path: None, profile: None }
    }
}

impl Models {
    /// Its path starts at the config's folder.
    pub(super) fn read_profile(&mut self, config_path: &Path) -> Result<(), ConfigError> {
        let Some(path) = &self.profile_path else { return Ok(()) };
        let path = config_path.with_file_name("").join(path);
        let text = std::fs::read_to_string(&path)
            .map_err(|source| ConfigError::Unreadable { path: path.clone(), source })?;
        let invalid =
            |error: ProfileError| ConfigError::Invalid { path, reason: error.to_string() };
        self.profile = Some(text.parse().map_err(invalid)?);
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
enum Key {
    Builtin,
    Profile,
    Role(Role),
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        match key.as_str() {
            "builtin" => Ok(Self::Builtin),
            "profile" => Ok(Self::Profile),
            role => {
                Role::deserialize(role.into_deserializer()).map(Self::Role).map_err(unknown_key)
            }
        }
    }
}

fn unknown_key(error: value::Error) -> String {
    error.to_string().replacen("variant", "field", 1) + ", `builtin`, `profile`"
}

/// By hand, since with `flatten` an error would lose its line.
impl<'de> Deserialize<'de> for Models {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Models {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a table")
    }

    fn visit_map<Map: MapAccess<'de>>(mut self, mut map: Map) -> Result<Self, Map::Error> {
        let mut chosen = Vec::new();
        while let Some(key) = map.next_key()? {
            match key {
                Key::Builtin => self.builtin = map.next_value()?,
                Key::Profile => self.profile_path = Some(map.next_value()?),
                Key::Role(role) => chosen.push((role, map.next_value()?)),
            }
        }
        Ok(Self { names: chosen.into_iter().collect(), ..self })
    }
}
