use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::database::Database;
use crate::postgres::Node;
use crate::{Accounts, AccountsError, time};

/// Declares a row id that is shown with a prefix, as `org_12`, and read with or without it.
macro_rules! id {
    ($name:ident, $prefix:literal, $subject:literal) => {
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, schemars::JsonSchema,
        )]
        pub struct $name(#[schemars(with = "String")] pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                write!(formatter, "{}{}", $prefix, self.0)
            }
        }

        impl FromStr for $name {
            type Err = AccountsError;

            fn from_str(text: &str) -> Result<Self, AccountsError> {
                let number = text.strip_prefix($prefix).unwrap_or(text).parse();
                number.map(Self).map_err(|_| AccountsError::NotFound($subject))
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

id!(OrganizationId, "org_", "organization");
id!(KeyId, "key_", "key");
id!(AdminTokenId, "tok_", "admin token");
id!(MemberId, "mem_", "member");
id!(CallId, "call_", "call");

/// A call's id is its time of admission in milliseconds, a node number, and a sequence number.
const NODE_BITS: u32 = 10;
const SEQUENCE_BITS: u32 = 10;

impl CallId {
    pub fn admitted_at(self) -> Timestamp {
        time::from_ms(self.0 >> (NODE_BITS + SEQUENCE_BITS))
    }

    /// The least id of any call admitted at `time`.
    pub fn first_at(time: Timestamp) -> Self {
        Self(time.as_millisecond().max(0) << (NODE_BITS + SEQUENCE_BITS))
    }
}

pub struct CallIds {
    /// The last id's time and sequence number, without the node number between them.
    last: AtomicI64,
}

impl CallIds {
    /// Starts past the stored calls, in case the clock went back while the server was down.
    pub async fn resume(database: &Database) -> Result<Self, AccountsError> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM calls");
        let last = CallId(query.fetch_one(&database.readers).await?);
        Ok(Self {
            last: AtomicI64::new((last.admitted_at().as_millisecond() + 1) << SEQUENCE_BITS),
        })
    }
}

impl Accounts {
    /// A new id, which carries `now` unless the clock has gone back.
    pub fn next_call_id(&self, now: Timestamp) -> CallId {
        let last = &self.call_ids.last;
        last.fetch_max(now.as_millisecond() << SEQUENCE_BITS, Ordering::Relaxed);
        let next = last.fetch_add(1, Ordering::Relaxed);
        let (milliseconds, sequence) = (next >> SEQUENCE_BITS, next & ((1 << SEQUENCE_BITS) - 1));
        CallId(
            milliseconds << (NODE_BITS + SEQUENCE_BITS)
                | self.node.as_ref().map_or(0, Node::number) << SEQUENCE_BITS
                | sequence,
        )
    }
}
