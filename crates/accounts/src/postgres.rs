//! A store in PostgreSQL, and what a node needs in order to share it: a number and the store's time.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::RwLock;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::MigrateError;
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Connection, Executor};
use tokio::time::{Instant, timeout};

use crate::database::{Database, Dialect, WriteKind};
use crate::{Accounts, AccountsError, Clock, time};

/// A node that freezes inside a transaction must not keep the others from its rows, and one that
/// waited for a lock must see what was committed meanwhile.
const SESSION_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '3s';
     SET default_transaction_isolation = 'read committed'";
const CONNECTION_WAIT: Duration = Duration::from_secs(10);
const PING_WAIT: Duration = Duration::from_secs(2);
/// A connection that was idle for longer may have died with a restart of the server.
const TRUSTED_IDLE_TIME: Duration = Duration::from_millis(500);
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(30);

pub async fn open(url: &str) -> Result<Database, AccountsError> {
    sqlx::any::install_default_drivers();
    let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
    migrate(
        &mut timeout(CONNECTION_WAIT, options.connect())
            .await
            .map_err(|_| AccountsError::Silent)??,
    )
    .await?;
    let pool = |connections| {
        AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(CONNECTION_WAIT)
            .test_before_acquire(false)
            .after_connect(|connection, _| {
                Box::pin(async { connection.execute(SESSION_SETTINGS).await.map(drop) })
            })
            .before_acquire(|connection, state| {
                Box::pin(async move {
                    if state.idle_for < TRUSTED_IDLE_TIME {
                        Ok(true)
                    } else {
                        ping(connection).await
                    }
                })
            })
            // A connection whose query was given up on must not wait for its answer for ever.
            .after_release(|connection, _| Box::pin(ping(connection)))
            .connect_lazy_with(options.clone())
    };
    Ok(Database {
        dialect: Dialect::Postgres,
        readers: pool(4),
        reporters: pool(2),
        synced_writer: pool(2),
        usage_writer: pool(2),
        write_turn: Default::default(),
    })
}

async fn ping(connection: &mut AnyConnection) -> sqlx::Result<bool> {
    timeout(PING_WAIT, connection.ping())
        .await
        .map_err(|_| sqlx::Error::PoolTimedOut)?
        .map(|()| true)
}

/// The migrator holds a lock, so nodes may start at once.
async fn migrate(connection: &mut AnyConnection) -> Result<(), AccountsError> {
    let migrator = crate::migrations::postgres();
    let known = migrator.iter().map(|migration| migration.version).max().unwrap_or(0);
    match migrator.run_direct(None, connection, false).await {
        Err(MigrateError::VersionMissing(found)) => Err(AccountsError::NewerStore { found, known }),
        other => Ok(other?),
    }
}

/// This process among the store's nodes.
pub struct Node {
    /// 0 in a process that serves no calls, such as a command.
    number: AtomicI64,
    /// The store's time, and when it was read.
    heard: Arc<RwLock<(Timestamp, Instant)>>,
    region_claim: tokio::sync::Mutex<Option<RegionClaim>>,
}

struct RegionClaim {
    region: String,
    is_shared: bool,
    /// Holds the lock, which ends with it.
    connection: Option<AnyConnection>,
}

impl RegionClaim {
    /// Says whether the lock is held, after taking it if need be.
    async fn renew(&mut self, pool: &AnyPool) -> sqlx::Result<bool> {
        if let Some(mut connection) = self.connection.take()
            && ping(&mut connection).await.is_ok()
        {
            self.connection = Some(connection);
            return Ok(true);
        }
        let mut connection = pool.acquire().await?.detach();
        let claim = sqlx::query_scalar(match self.is_shared {
            true => "SELECT pg_try_advisory_lock_shared(1, hashtext($1))",
            false => "SELECT pg_try_advisory_lock(1, hashtext($1))",
        });
        let is_claimed = claim.bind(&self.region).fetch_one(&mut connection).await?;
        self.connection = Some(connection).filter(|_| is_claimed);
        Ok(is_claimed)
    }
}

impl Node {
    pub async fn new(pool: &AnyPool) -> Result<Self, AccountsError> {
        Ok(Self {
            number: AtomicI64::new(0),
            heard: Arc::new(heartbeat(pool, 0).await?.into()),
            region_claim: Default::default(),
        })
    }

    /// Nodes take turns. A row lock is not enough: rows are sorted before they are locked, so a
    /// node could pick the number that another has just taken, and repeat its calls' ids.
    async fn take_number(&self, database: &Database) -> Result<(), AccountsError> {
        let claim = "UPDATE nodes SET seen_at = now() WHERE number =
             (SELECT number FROM nodes WHERE seen_at < now() - interval '2 minutes'
              ORDER BY seen_at, number LIMIT 1) RETURNING number";
        let mut write = database.write(WriteKind::Upkeep).await?;
        let number = sqlx::query_scalar(claim).fetch_optional(&mut *write).await?;
        write.commit().await?;
        self.number.store(number.ok_or(AccountsError::NoNodeNumber)?, Ordering::Relaxed);
        Ok(())
    }

    pub fn number(&self) -> i64 {
        self.number.load(Ordering::Relaxed)
    }

    /// The store's time, so that a node whose own clock is wrong cannot start next month early.
    pub fn clock(&self) -> Clock {
        let heard = Arc::clone(&self.heard);
        Arc::new(move || {
            let (time, at) = *heard.read();
            time + at.elapsed()
        })
    }

    pub async fn stay_alive(&self, pool: &AnyPool) -> Result<(), AccountsError> {
        if self.heard.read().1.elapsed() > HEARTBEAT_INTERVAL {
            // A restart of the database ends its locks.
            if let Some(claim) = &mut *self.region_claim.lock().await
                && !claim.renew(pool).await?
            {
                tracing::error!("another node serves this region without sharing its limits");
            }
            let heard = heartbeat(pool, self.number()).await?;
            *self.heard.write() = heard;
        }
        Ok(())
    }
}

async fn heartbeat(pool: &AnyPool, number: i64) -> sqlx::Result<(Timestamp, Instant)> {
    let seen = "WITH seen AS (UPDATE nodes SET seen_at = now() WHERE number = $1)
         SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)";
    Ok((
        time::from_ms(sqlx::query_scalar(seen).bind(number).fetch_one(pool).await?),
        Instant::now(),
    ))
}

impl Accounts {
    /// Makes this process a node of `region`, and says whether it may be: one whose limits are its
    /// own must be alone there.
    pub async fn join_region(
        &self,
        region: &str,
        shares_limits: bool,
    ) -> Result<bool, AccountsError> {
        let Some(node) = &self.node else { return Ok(true) };
        let mut claim =
            RegionClaim { region: region.to_owned(), is_shared: shares_limits, connection: None };
        let is_claimed = claim.renew(&self.database.reporters).await?;
        *node.region_claim.lock().await = Some(claim);
        if is_claimed {
            self.database.within(CONNECTION_WAIT, node.take_number(&self.database)).await?;
        }
        Ok(is_claimed)
    }
}
