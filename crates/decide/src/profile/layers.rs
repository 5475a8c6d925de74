//! A profile is laid together from files: the starting values, the shipped fit, and an operator's
//! own. A file's section counts only while its roles have the models that the file names.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Profile;
use crate::models::{ModelNames, Role};

const START: &str = include_str!("../../profiles/en/start.toml");
const PROMPTS: &str = include_str!("../../profiles/en/prompts.toml");
const NEUTRAL: &str = include_str!("../../profiles/en/neutral.toml");
const FITTED: &str = include_str!("../../profiles/en/fitted.toml");
const LANGUAGES: &str = include_str!("../../profiles/multilingual/languages.toml");
const MULTILINGUAL: &str = include_str!("../../profiles/multilingual/start.toml");

/// The sections that calibrate models' scores, and the roles of those models.
const CALIBRATED: [(&str, &[Role]); 6] = [
    ("yes_no", &[Role::Entail]),
    ("classify", &[Role::Embed, Role::Shortlist, Role::Entail]),
    ("rate", &[Role::Entail]),
    ("answer", &[Role::Span]),
    ("entities", &[Role::Embed, Role::Entail, Role::Tag]),
    ("extract", &[Role::Embed, Role::Entail, Role::Span, Role::Tag]),
];

/// A list of any length. Every other pair of numbers is a range.
const SHARES_BY_LAYER: &str = "answer.kept_shares";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProfileError(String);

/// Some of a profile's values, and where they come from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ProfileFile {
    language: String,
    pub(crate) fitted_on: Vec<String>,
    #[serde(default)]
    models: BTreeMap<Role, String>,
    #[serde(flatten)]
    sections: Table,
}

fn shipped(text: &str) -> ProfileFile {
    toml::from_str(text).expect("a shipped profile is valid")
}

fn merge(below: &mut Table, name: &str, above: &Value) {
    match (below.get_mut(name), above) {
        (Some(Value::Table(below)), Value::Table(above)) => {
            above.iter().for_each(|(name, value)| merge(below, name, value));
        }
        _ => drop(below.insert(name.to_owned(), above.clone())),
    }
}

fn check_numbers(name: &str, value: &Value) -> Result<(), ProfileError> {
    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
    let rule = match (value, number.map(|number| number as f32)) {
        (Value::Table(table), _) => {
            let check = |(key, value)| check_numbers(&format!("{name}.{key}"), value);
            return table.iter().try_for_each(check);
        }
        (Value::Array(items), _) => {
            items.iter().try_for_each(|item| check_numbers(name, item))?;
            match items.iter().map(|end| end.clone().try_into::<f64>()).collect::<Vec<_>>()[..] {
                [Ok(start), Ok(end)] if start >= end && name != SHARES_BY_LAYER => "must rise",
                _ => return Ok(()),
            }
        }
        (_, Some(number)) if !number.is_finite() => "must be a finite number",
        (_, Some(..0.01)) if name.ends_with("temperature") || name.contains("deviation") => {
            "must be at least 0.01"
        }
        (_, Some(share)) if is_share(name) && !(0.0..=1.0).contains(&share) => "must be 0 to 1",
        _ => return Ok(()),
    };
    Err(ProfileError(format!("{name} {rule}")))
}

fn is_share(name: &str) -> bool {
    name.contains("blur")
        || name == SHARES_BY_LAYER
        || name.ends_with("probability")
        || name.ends_with("legibility")
        || (name.starts_with("learning.") || name.starts_with("languages."))
            && name.ends_with("share")
}

fn starting_values() -> Table {
    [START, PROMPTS, LANGUAGES].into_iter().flat_map(|text| shipped(text).sections).collect()
}

impl FromStr for ProfileFile {
    type Err = ProfileError;

    /// Refuses an unknown name and a value of the wrong kind.
    fn from_str(text: &str) -> Result<Self, ProfileError> {
        // The library's own wording has the line, or the section.
        let invalid =
            |error: toml::de::Error| ProfileError(error.to_string().trim_end().to_owned());
        let file: Self = toml::from_str(text).map_err(invalid)?;
        if file.language != shipped(START).language {
            return Err(ProfileError("language must be \"en\"".to_owned()));
        }
        let mut values = starting_values();
        for (name, section) in &file.sections {
            check_numbers(name, section)?;
            merge(&mut values, name, section);
        }
        values.try_into::<Profile>().map_err(invalid)?;
        Ok(file)
    }
}

impl ProfileFile {
    pub(crate) fn set(&mut self, path: &[&str], number: f64) {
        let nested =
            |value, name: &&str| Value::Table(Table::from_iter([(name.to_string(), value)]));
        merge(&mut self.sections, path[0], &path[1..].iter().rfold(number.into(), nested));
    }
}

/// The profile for the models in their roles.
pub struct Calibration {
    pub(crate) profile: Profile,
    /// For the texts that the multilingual models read.
    pub(crate) multilingual_profile: Profile,
    /// The sections that no file has fitted for these models.
    pub unfitted: Vec<&'static str>,
    /// What counts of the operator's file, under these models' names. A fit adds to it.
    pub(crate) own: ProfileFile,
    encoders: String,
}

impl Calibration {
    /// Reads the weights of any model that is a folder, to recognize it.
    pub fn in_use(names: &ModelNames, own: Option<&ProfileFile>) -> Self {
        Self::of(names, Some(&shipped(FITTED)), own)
    }

    /// Without the shipped fit, so that fitting the same cases again gives the same values.
    pub fn before_fitting(names: &ModelNames, own: Option<&ProfileFile>) -> Self {
        Self::of(names, None, own)
    }

    fn of(names: &ModelNames, fitted: Option<&ProfileFile>, own: Option<&ProfileFile>) -> Self {
        let start = shipped(START);
        let identity = |role: &Role| (*role, weirgate_nn::identity(names.of(*role)));
        let identities: BTreeMap<Role, String> = start.models.keys().map(identity).collect();
        let suits = |file: &ProfileFile, section: &str| {
            let roles = CALIBRATED.iter().filter(|(name, _)| *name == section);
            roles.flat_map(|(_, roles)| *roles).all(|role| {
                let named = file.models.get(role).unwrap_or(&start.models[role]);
                named == names.of(*role) || weirgate_nn::identity(named) == identities[role]
            })
        };
        let suited = |file: &ProfileFile| -> Table {
            file.sections.clone().into_iter().filter(|(name, _)| suits(file, name)).collect()
        };

        let mut values = starting_values();
        let mut unfitted = CALIBRATED.map(|(name, _)| name).to_vec();
        unfitted.retain(|name| !suits(&start, name));
        for (name, section) in &shipped(NEUTRAL).sections {
            if unfitted.contains(&name.as_str()) {
                merge(&mut values, name, section);
            }
        }
        for (name, section) in fitted.into_iter().chain(own).flat_map(suited) {
            merge(&mut values, &name, &section);
            unfitted.retain(|other| *other != name);
        }
        for name in own.iter().flat_map(|own| own.sections.keys().filter(|it| !suits(own, it))) {
            tracing::warn!(
                "[{name}] of models.profile is for other models, and is not used. \
                 `weirgate fit` fits it for these"
            );
        }

        // A folder may move, so it is named by its weights.
        let lasting_name = |(role, identity): (&Role, &String)| {
            let is_folder = std::path::Path::new(names.of(*role)).is_dir();
            (*role, if is_folder { identity } else { names.of(*role) }.to_owned())
        };
        let own = ProfileFile {
            language: start.language.clone(),
            fitted_on: own.map(|own| own.fitted_on.clone()).unwrap_or_default(),
            models: identities.iter().map(lasting_name).collect(),
            sections: own.map(suited).unwrap_or_default(),
        };
        let mut multilingual = values.clone();
        for (name, section) in &shipped(MULTILINGUAL).sections {
            merge(&mut multilingual, name, section);
        }
        let [profile, multilingual_profile] = [values, multilingual]
            .map(|values| values.try_into().expect("each file was checked when it was read"));
        let encoders = format!("{} {}", identities[&Role::Embed], identities[&Role::Shortlist]);
        Self { profile, multilingual_profile, unfitted, own, encoders }
    }

    /// The identities of the two encoders.
    pub(crate) fn encoders(&self) -> &str {
        &self.encoders
    }

    /// Differs whenever the same request could be given other scores.
    pub fn fingerprint(&self) -> String {
        format!("{} {:?} {:?}", env!("CARGO_PKG_VERSION"), self.own.models, self.profile)
    }

    pub fn warn_of_unfitted(&self) {
        if !self.unfitted.is_empty() {
            tracing::warn!(
                "no profile is fitted for these models, so the probabilities of {} are not \
                 calibrated. Run `weirgate fit`, and name its file as models.profile",
                self.unfitted.join(", ")
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &str = "language = 'en'\nfitted_on = []\nmodels.entail = 'other'\n";

    fn with(role: Role) -> ModelNames {
        ModelNames::from_iter([(role, "other".to_owned())])
    }

    #[test]
    fn the_shipped_files_are_valid_and_for_the_default_models() {
        for text in [START, PROMPTS, NEUTRAL, FITTED] {
            for (role, name) in text.parse::<ProfileFile>().unwrap().models {
                assert_eq!(name, ModelNames::default().of(role));
            }
        }
        assert!(Calibration::in_use(&ModelNames::default(), None).unfitted.is_empty());
    }

    #[test]
    fn another_model_loses_the_calibration_of_its_own_sections_only() {
        let usual = Calibration::in_use(&ModelNames::default(), None).profile;
        let Calibration { profile, unfitted, .. } = Calibration::in_use(&with(Role::Span), None);
        assert_eq!((profile.answer.temperature, profile.answer.even_odds), (1.0, 0.0));
        assert_eq!(profile.classify.temperature, usual.classify.temperature);
        assert_eq!(unfitted, ["answer", "extract"]);
    }

    #[test]
    fn an_operators_file_counts_only_for_the_models_that_it_names() {
        let own: ProfileFile = format!("{OWN}rate.temperature = 9").parse().unwrap();
        let suited = Calibration::in_use(&with(Role::Entail), Some(&own));
        assert_eq!((suited.profile.rate.temperature, suited.profile.yes_no.bias), (9.0, 0.0));
        assert_eq!(suited.unfitted, ["yes_no", "classify", "entities", "extract"]);
        let unsuited = Calibration::in_use(&ModelNames::default(), Some(&own));
        assert!(unsuited.profile.rate.temperature < 9.0);
    }

    #[test]
    fn a_folder_is_known_by_its_weights() {
        let [first, moved] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let names = [&first, &moved].map(|folder| {
            std::fs::write(folder.path().join("model.safetensors"), "weights").unwrap();
            ModelNames::from_iter([(Role::Span, folder.path().display().to_string())])
        });
        let mut own = Calibration::before_fitting(&names[0], None).own;
        own.set(&["answer", "temperature"], 9.0);
        assert_eq!(Calibration::in_use(&names[1], Some(&own)).profile.answer.temperature, 9.0);
    }

    #[test]
    fn two_layers_shares_are_no_range() {
        let own = format!("{OWN}answer.kept_shares = [0.2, 0.1]").parse().unwrap();
        let profile = Calibration::in_use(&ModelNames::default(), Some(&own)).profile;
        assert_eq!(*profile.answer.kept_shares, [0.2, 0.1]);
    }

    #[test]
    fn a_wrong_value_is_refused_by_its_name() {
        for (line, name) in [
            ("rate.temprature = 2", "temprature"),
            ("rate.temprature = 2", "`rate`"),
            ("rate.temperature = 1,6", "line 4"),
            ("rate.temperature = 0", "rate.temperature"),
            ("rate.max_blur = 2", "max_blur"),
            ("yes_no.refuted_odds = [1, 1]", "refuted_odds"),
            ("answer.kept_shares = [50, 20]", "kept_shares must be 0 to 1"),
            ("extract.weights.zero = nan", "zero"),
        ] {
            let error = format!("{OWN}{line}").parse::<ProfileFile>().unwrap_err();
            assert!(error.to_string().contains(name), "{error}");
        }
    }
}
