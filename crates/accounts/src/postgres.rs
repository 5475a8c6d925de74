//! A store in PostgreSQL, and what a node needs in order to share it: a number and the store's
//! time.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::RwLock;
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::MigrateError;
use sqlx::{AnyConnection, AnyPool, ConnectOptions, Connection, Executor, Row};
use tokio::time::{Instant, timeout};

use crate::database::{Database, Dialect, WriteKind, newest_format};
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
/// Well short of the two minutes after which another node may take the number.
const NUMBER_LEASE: Duration = Duration::from_secs(90);

pub async fn open(url: &str) -> Result<Database, AccountsError> {
    sqlx::any::install_default_drivers();
    let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
    let connecting = timeout(CONNECTION_WAIT, connect_with_own_session(&options));
    migrate(&mut connecting.await.map_err(|_| AccountsError::Silent)??).await?;
    // A kept `SELECT *` would fail from when a newer node adds a column.
    let mut forgetful = options.clone();
    forgetful.database_url.query_pairs_mut().append_pair("statement-cache-capacity", "0");
    let pool = |connections, options: &AnyConnectOptions| {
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
        readers: pool(4, &forgetful),
        reporters: pool(2, &forgetful),
        synced_writer: pool(2, &forgetful),
        usage_writer: pool(2, &options),
        write_turn: Default::default(),
        watch: None,
    })
}

/// A pooler that lends a session for one transaction gives two clients the same one, or one
/// client several.
async fn connect_with_own_session(
    options: &AnyConnectOptions,
) -> Result<AnyConnection, AccountsError> {
    let connect = async || {
        options.connect().await.map_err(|error| {
            match error.to_string().contains("unsupported startup parameter: extra_float_digits") {
                true => AccountsError::Pooler("a connection pooler refused the connection"),
                false => error.into(),
            }
        })
    };
    let mut clients = [connect().await?, connect().await?];
    let mut sessions = [None; 2];
    for client in [0, 0, 1, 1, 0, 1, 0, 0, 1] {
        // Plain text, since a prepared statement would stay behind in a shared session.
        let row = clients[client].fetch_one("SELECT CAST(pg_backend_pid() AS BIGINT)").await?;
        let session: i64 = row.try_get(0)?;
        if *sessions[client].get_or_insert(session) != session || sessions[0] == sessions[1] {
            return Err(AccountsError::Pooler("a connection pooler shares out the sessions"));
        }
    }
    let [kept, spare] = clients;
    spare.close().await?;
    Ok(kept)
}

/// A standby, or a database that was set to read-only, answers every read.
pub async fn check_writable(database: &Database) -> Result<(), AccountsError> {
    let for_usage = database.usage_writer.acquire().await?;
    for mut connection in [for_usage].into_iter().chain(database.synced_writer.try_acquire()) {
        if let Err(error) = connection.execute("UPDATE store SET id = id WHERE false").await {
            // A session stays read-only after the database has stopped being so.
            connection.close_on_drop();
            return Err(AccountsError::NotWritable(error));
        }
    }
    Ok(())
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
    let known = newest_format(&migrator);
    match migrator.run_direct(None, connection, false).await {
        Err(MigrateError::VersionMissing(found)) => Err(AccountsError::NewerStore { found, known }),
        other => Ok(other?),
    }
}

/// This process among the store's nodes.
pub struct Node {
    /// 0 in a process that serves no calls, such as a command.
    number: AtomicI64,
    number_renewed_at: RwLock<Instant>,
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
            number_renewed_at: Instant::now().into(),
            heard: Arc::new(heartbeat(pool, 0).await?.into()),
            region_claim: Default::default(),
        })
    }

    /// Nodes take turns. A row lock is not enough: rows are sorted before they are locked, so a
    /// node could pick the number that another has just taken, and repeat its calls' ids.
    pub async fn take_number(&self, database: &Database) -> Result<(), AccountsError> {
        let claim = "UPDATE nodes SET seen_at = now() WHERE number =
             (SELECT number FROM nodes WHERE seen_at < now() - interval '2 minutes'
              ORDER BY seen_at, number LIMIT 1) RETURNING number";
        let asked_at = Instant::now();
        let claiming = async {
            let mut write = database.write(WriteKind::Upkeep).await?;
            let number = sqlx::query_scalar(claim).fetch_optional(&mut *write).await?;
            write.commit().await.map(|()| number)
        };
        let number = database.within(CONNECTION_WAIT, claiming).await?;
        self.number.store(number.ok_or(AccountsError::NoNodeNumber)?, Ordering::Relaxed);
        *self.number_renewed_at.write() = asked_at;
        Ok(())
    }

    /// The node was cut off for so long that its number may be another's.
    pub fn has_lapsed(&self) -> bool {
        self.number() != 0 && self.number_renewed_at.read().elapsed() > NUMBER_LEASE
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
            let (asked_at, has_lapsed) = (Instant::now(), self.has_lapsed());
            let heard = heartbeat(pool, if has_lapsed { 0 } else { self.number() }).await?;
            *self.heard.write() = heard;
            if !has_lapsed {
                *self.number_renewed_at.write() = asked_at;
            }
        }
        Ok(())
    }
}

async fn heartbeat(pool: &AnyPool, number: i64) -> sqlx::Result<(Timestamp, Instant)> {
    let seen = "WITH seen AS (UPDATE nodes SET seen_at = now() WHERE number = $1)
         SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)";
    let mut connection = pool.acquire().await?;
    let now_ms = sqlx::query_scalar(seen).bind(number).fetch_one(&mut *connection).await;
    // It may be a session that has stayed read-only.
    let now_ms = now_ms.inspect_err(|_| connection.close_on_drop())?;
    Ok((time::from_ms(now_ms), Instant::now()))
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
            node.take_number(&self.database).await?;
        }
        Ok(is_claimed)
    }
}
