use serde::Deserialize;

/// A text with `{names}` to fill in.
#[derive(Clone, Debug, Deserialize)]
pub struct Prompt(String);

impl Prompt {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// One pass, so that braces in a caller's words stay words. Other braces stay as they are.
    pub fn fill(&self, values: &[(&str, &str)]) -> String {
        let mut parts = self.0.split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let known = values.iter().find_map(|(name, value)| {
                Some([*value, part.strip_prefix(name)?.strip_prefix('}')?])
            });
            filled.extend(known.unwrap_or(["{", part]));
        }
        filled
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_callers_braces_are_not_filled_in() {
        let prompt = super::Prompt(r#"{a} and {b}, as {"a": 1}"#.to_owned());
        assert_eq!(prompt.fill(&[("a", "{b}"), ("b", "x")]), r#"{b} and x, as {"a": 1}"#);
    }
}
