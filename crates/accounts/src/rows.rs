//! Reads the project's types from columns, which hold only integers, text and bytes.

use std::str::FromStr;

use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::{Usd, time};

pub trait Columns {
    fn flag(&self, column: &str) -> sqlx::Result<bool>;
    fn count(&self, column: &str) -> sqlx::Result<u64>;
    fn usd(&self, column: &str) -> sqlx::Result<Usd>;
    fn time(&self, column: &str) -> sqlx::Result<Timestamp>;
    fn optional_integer(&self, column: &str) -> sqlx::Result<Option<i64>>;
    fn optional_time(&self, column: &str) -> sqlx::Result<Option<Timestamp>>;
    fn variant<T: FromStr<Err = strum::ParseError>>(&self, column: &str) -> sqlx::Result<T>;
}

impl Columns for AnyRow {
    fn flag(&self, column: &str) -> sqlx::Result<bool> {
        Ok(self.count(column)? != 0)
    }

    fn count(&self, column: &str) -> sqlx::Result<u64> {
        u64::try_from(self.try_get::<i64, _>(column)?).map_err(undecodable)
    }

    fn usd(&self, column: &str) -> sqlx::Result<Usd> {
        self.try_get(column).map(Usd)
    }

    fn time(&self, column: &str) -> sqlx::Result<Timestamp> {
        self.try_get(column).map(time::from_ms)
    }

    fn optional_integer(&self, column: &str) -> sqlx::Result<Option<i64>> {
        self.try_get(column)
    }

    fn optional_time(&self, column: &str) -> sqlx::Result<Option<Timestamp>> {
        Ok(self.optional_integer(column)?.map(time::from_ms))
    }

    fn variant<T: FromStr<Err = strum::ParseError>>(&self, column: &str) -> sqlx::Result<T> {
        self.try_get::<String, _>(column)?.parse().map_err(undecodable)
    }
}

pub fn undecodable(error: impl std::error::Error + Send + Sync + 'static) -> sqlx::Error {
    sqlx::Error::Decode(Box::new(error))
}
