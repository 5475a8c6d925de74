//! Whose work it is.

/// No organization has this number.
const ALL_ON_TRIAL: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Tenant {
    pub organization: u64,
    /// A stranger who has not paid yet.
    pub is_on_trial: bool,
}

impl Tenant {
    /// Under which number it takes turns. All who are on trial take one together, so that making
    /// more organizations gains nothing.
    pub fn party(self) -> u64 {
        if self.is_on_trial { ALL_ON_TRIAL } else { self.organization }
    }
}

impl From<u64> for Tenant {
    fn from(organization: u64) -> Self {
        Self { organization, is_on_trial: false }
    }
}
