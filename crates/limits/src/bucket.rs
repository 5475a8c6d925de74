//! A bucket that holds one minute's worth and refills continuously.
//!
//! Amounts are counted in parts, 60,000 to the unit, so a bucket of `n` a minute regains exactly
//! `n` parts a millisecond and nothing is ever rounded.

use crate::CallId;

const PARTS_PER_UNIT: u64 = 60_000;
/// Larger amounts count as this much. With [`MAX_SPENT_PARTS`] it keeps every value below 2⁵³,
/// up to which a store that computes in doubles is exact.
pub const MAX_UNITS: u64 = 10_000_000_000;
const MAX_SPENT_PARTS: u64 = 1 << 52;

/// A bucket's size, from 1 to [`PerMinute::MAX`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PerMinute(u64);

impl PerMinute {
    pub const MAX: u64 = MAX_UNITS;

    pub const fn new(units: u64) -> Option<Self> {
        if units >= 1 && units <= Self::MAX { Some(Self(units)) } else { None }
    }

    pub const fn get(self) -> u64 {
        self.0
    }
}

/// A snapshot of a bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub per_minute: u64,
    /// Rounded down, and 0 for an overdrawn bucket.
    pub remaining: u64,
    /// Rounded up.
    pub full_in_ms: u64,
}

/// It records what was spent, not what is left, so that a change of size keeps what was spent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bucket {
    per_minute: PerMinute,
    spent_parts: u64,
    updated_ms: u64,
    /// In order of admission.
    holds: Vec<Hold>,
}

/// What a call needs to find in a bucket, and what it takes. Taking may overdraw the bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Only reads the bucket.
    Nothing,
    /// Needs this much, and takes it.
    Exactly(u64),
    /// Needs a balance above zero, and takes this much.
    Overdraw(u64),
    /// Needs this much, or a full bucket if that is less. Takes it until the settlement.
    Hold(u64),
}

impl Demand {
    pub(crate) fn can_ever_fit(self, size: PerMinute) -> bool {
        !matches!(self, Self::Exactly(units) if units > size.get())
    }

    pub(crate) fn units(self) -> u64 {
        match self {
            Self::Nothing => 0,
            Self::Exactly(units) | Self::Overdraw(units) | Self::Hold(units) => units,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Hold {
    call: CallId,
    taken_parts: u64,
    /// The least that `spent_parts` has been since the hold was taken. More than that has already
    /// come back through refill, and returning it again would cancel other calls' spending.
    least_spent_parts: u64,
}

fn parts(units: u64) -> u64 {
    units.min(MAX_UNITS) * PARTS_PER_UNIT
}

impl Reading {
    pub(crate) fn of(PerMinute(per_minute): PerMinute, spent_parts: u64) -> Self {
        Self {
            per_minute,
            remaining: parts(per_minute).saturating_sub(spent_parts) / PARTS_PER_UNIT,
            full_in_ms: spent_parts.div_ceil(per_minute),
        }
    }
}

impl Bucket {
    pub fn full(per_minute: PerMinute, now_ms: u64) -> Self {
        Self { per_minute, spent_parts: 0, updated_ms: now_ms, holds: Vec::new() }
    }

    /// Refills up to `now_ms` at the old size, then takes the new one. Time never runs backwards.
    pub fn advance(&mut self, per_minute: PerMinute, now_ms: u64) {
        if now_ms > self.updated_ms {
            let refill_parts = (now_ms - self.updated_ms).saturating_mul(self.per_minute.0);
            self.spent_parts = self.spent_parts.saturating_sub(refill_parts);
            self.updated_ms = now_ms;
            for hold in &mut self.holds {
                hold.least_spent_parts = hold.least_spent_parts.min(self.spent_parts);
            }
        }
        self.per_minute = per_minute;
    }

    /// How long until the bucket has what `demand` needs; 0 if it has that now.
    pub fn wait_ms(&self, demand: Demand) -> u64 {
        let size_parts = parts(self.per_minute.0);
        let needed_parts = match demand {
            Demand::Nothing => return 0,
            Demand::Exactly(units) => parts(units),
            Demand::Overdraw(_) => 1,
            Demand::Hold(units) => parts(units).min(size_parts),
        };
        (self.spent_parts + needed_parts).saturating_sub(size_parts).div_ceil(self.per_minute.0)
    }

    pub fn take(&mut self, call: CallId, demand: Demand) {
        let units = demand.units();
        self.spend(parts(units));
        if let Demand::Hold(_) = demand {
            let least_spent_parts = self.spent_parts;
            self.holds.push(Hold { call, taken_parts: parts(units), least_spent_parts });
        }
    }

    /// Leaves the bucket as if the call had taken only `used_units` when it was admitted. Use
    /// beyond the hold is taken now.
    pub fn settle(&mut self, call: CallId, used_units: u64, now_ms: u64) {
        self.advance(self.per_minute, now_ms);
        let Some(index) = self.holds.iter().position(|hold| hold.call == call) else { return };
        let hold = self.holds.remove(index);
        let unused_parts = hold.taken_parts.saturating_sub(parts(used_units));
        let returned_parts = unused_parts.min(hold.least_spent_parts);
        self.spent_parts -= returned_parts;

        let (earlier, later) = self.holds.split_at_mut(index);
        let least_since = hold.least_spent_parts - returned_parts;
        for other in earlier {
            other.least_spent_parts = other.least_spent_parts.min(least_since);
        }
        for other in later {
            other.least_spent_parts -= returned_parts;
        }
        self.spend(parts(used_units).saturating_sub(hold.taken_parts));
    }

    fn spend(&mut self, parts: u64) {
        self.spent_parts = (self.spent_parts + parts).min(MAX_SPENT_PARTS);
    }

    pub fn reading(&self) -> Reading {
        Reading::of(self.per_minute, self.spent_parts)
    }
}
