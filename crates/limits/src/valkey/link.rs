//! Runs the script, within a deadline, on a connection that is made again after any failure.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::future::select_ok;
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::{
    AsyncConnectionConfig, Client, ConnectionInfo, ErrorKind, FromRedisValue, RedisResult, Script,
    ScriptInvocation,
};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::ValkeySettings;
use super::members::{Members, lists_slots};
use crate::{Scope, StoreError};

const DEADLINE: Duration = Duration::from_secs(1);
/// How long the named node has to answer before a cluster's other nodes are asked too.
const HEAD_START: Duration = Duration::from_millis(100);
/// Within the deadline, so that one frozen node does not keep a call from the others.
const CLUSTER_NODE_WAIT: Duration = Duration::from_millis(600);
/// Connecting again learns of nodes that have joined.
const CLUSTER_CONNECTION_LIFETIME: Duration = Duration::from_mins(5);

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scope.lua")));

enum Connection {
    Single(MultiplexedConnection),
    Cluster { connection: ClusterConnection, made_at: Instant },
}

impl Connection {
    fn is_old(&self) -> bool {
        let Self::Cluster { made_at, .. } = self else { return false };
        made_at.elapsed() > CLUSTER_CONNECTION_LIFETIME
    }
}

/// What a node turned out to be.
enum Found {
    Single(MultiplexedConnection),
    Cluster { node: Box<ConnectionInfo>, listing: String },
}

pub struct Link {
    pub settings: ValkeySettings,
    pub members: Members,
    connection: Mutex<Option<Arc<Connection>>>,
    is_silent: AtomicBool,
}

impl Link {
    pub fn new(settings: ValkeySettings) -> Result<Self, StoreError> {
        let client = Client::open(settings.url.replacen(
            "valkey",
            "redis",
            settings.url.starts_with("valkey").into(),
        ));
        let client = client.map_err(|error| StoreError(error.to_string()))?;
        Ok(Self {
            members: Members::new(client.get_connection_info().clone()),
            settings,
            connection: Mutex::default(),
            is_silent: AtomicBool::new(false),
        })
    }

    /// Whether the last run that ended had waited out its deadline.
    pub fn is_silent(&self) -> bool {
        self.is_silent.load(Ordering::Relaxed)
    }

    pub async fn run<Reply: FromRedisValue>(
        &self,
        scope: Scope,
        operation: &str,
        arguments: &Value,
    ) -> Result<Reply, StoreError> {
        // The braces put all keys in one slot of a cluster.
        let state = format!("{}:{{{}}}", self.settings.namespace, scope.0);
        let mut invocation = SCRIPT.key(&state);
        for part in ["leases", "marks", "older-marks"] {
            invocation.key(format!("{state}:{part}"));
        }
        invocation.arg(operation).arg(arguments.to_string());
        invocation
            .arg(self.settings.lease.as_millis() as u64)
            .arg(self.settings.test_clock_ms.as_ref().map(|now_ms| now_ms()));
        let mut used = None;
        let outcome = tokio::time::timeout(DEADLINE, self.invoke(&invocation, &mut used)).await;
        self.is_silent.store(outcome.is_err(), Ordering::Relaxed);
        let reason = match outcome {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it did not answer in time".to_owned(),
        };
        // Whoever holds the lock is already connecting, or will fail in the same way.
        if let (Some(failed), Ok(mut current)) = (used, self.connection.try_lock()) {
            current.take_if(|current| Arc::ptr_eq(current, &failed));
        }
        Err(StoreError(reason))
    }

    async fn invoke<Reply: FromRedisValue>(
        &self,
        invocation: &ScriptInvocation<'_>,
        used: &mut Option<Arc<Connection>>,
    ) -> RedisResult<Reply> {
        let connection = match &mut *self.connection.lock().await {
            Some(connection) if !connection.is_old() => Arc::clone(connection),
            other => Arc::clone(other.insert(self.connect().await?.into())),
        };
        match &**used.insert(connection) {
            Connection::Single(connection) => {
                invocation.invoke_async(&mut connection.clone()).await
            }
            Connection::Cluster { connection, .. } => {
                invocation.invoke_async(&mut connection.clone()).await
            }
        }
    }

    async fn connect(&self) -> RedisResult<Connection> {
        let others = self.members.others().into_iter().map(|node| (node, false));
        let asked = others.chain([(self.members.named.clone(), true)]);
        let asked = asked.map(|(node, is_named)| Box::pin(ask(node, is_named)));
        let (found, _) = select_ok(asked).await?;
        match found {
            Found::Single(connection) => Ok(Connection::Single(connection)),
            Found::Cluster { node, listing } => {
                self.members.learn(&listing);
                let cluster = ClusterClient::builder([*node]).connection_timeout(CLUSTER_NODE_WAIT);
                let connection = cluster.build()?.get_async_connection().await?;
                Ok(Connection::Cluster { connection, made_at: Instant::now() })
            }
        }
    }
}

async fn ask(node: ConnectionInfo, is_named: bool) -> RedisResult<Found> {
    if !is_named {
        tokio::time::sleep(HEAD_START).await;
    }
    let (client, config) =
        (Client::open(node.clone())?, AsyncConnectionConfig::new().set_response_timeout(None));
    let mut single = client.get_multiplexed_async_connection_with_config(&config).await?;
    let info: RedisResult<String> =
        redis::cmd("INFO").arg("cluster").query_async(&mut single).await;
    if is_named && !info.is_ok_and(|info| info.contains("cluster_enabled:1")) {
        return Ok(Found::Single(single));
    }
    let listing: String = match redis::cmd("CLUSTER").arg("NODES").query_async(&mut single).await {
        // A user who may not list the nodes can still use them.
        Err(error) if is_named && error.code() == Some("NOPERM") => String::new(),
        Ok(listing) if !lists_slots(String::as_str(&listing)) => {
            return Err((ErrorKind::Client, "its cluster serves no slots").into());
        }
        listing => listing?,
    };
    Ok(Found::Cluster { node: Box::new(node), listing })
}
