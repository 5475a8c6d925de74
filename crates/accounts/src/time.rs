//! The calendar, which is always UTC.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::AccountsError;

pub const DAY_MS: i64 = 86_400_000;

/// Tells the time: the system's, or PostgreSQL's where the store is there.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// A calendar month, counted from January of the year 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Month(pub u32);

impl Month {
    pub fn of(time: Timestamp) -> Self {
        let date = Offset::UTC.to_datetime(time).date();
        Self(u32::try_from(i32::from(date.year()) * 12 + i32::from(date.month()) - 1).unwrap_or(0))
    }

    pub fn start(self) -> Timestamp {
        let first =
            Date::new((self.0 / 12) as i16, (self.0 % 12 + 1) as i8, 1).unwrap_or(Date::MAX);
        from_ms(day_number(first) * DAY_MS)
    }
}

impl std::fmt::Display for Month {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:04}-{:02}", self.0 / 12, self.0 % 12 + 1)
    }
}

impl std::str::FromStr for Month {
    type Err = AccountsError;

    fn from_str(text: &str) -> Result<Self, AccountsError> {
        let month = || {
            let (year, month) = text.trim().split_once('-')?;
            let (year, month): (u32, u32) = (year.parse().ok()?, month.parse().ok()?);
            ((1970..9999).contains(&year) && (1..=12).contains(&month))
                .then(|| Self(year * 12 + month - 1))
        };
        month().ok_or(AccountsError::invalid("month", "expected a month such as 2027-03"))
    }
}

impl serde::Serialize for Month {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub fn from_ms(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or(Timestamp::MAX)
}

/// Days since 1970-01-01.
pub fn day_number(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24
}

pub fn date_of_day(day: i64) -> Date {
    Offset::UTC.to_datetime(from_ms(day * DAY_MS)).date()
}
