//! Runs the script, within a deadline, on a connection that is made again after any failure.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, RedisResult, Script, ScriptInvocation};
use serde_json::Value;
use tokio::sync::Mutex;

use super::ValkeySettings;
use crate::{Scope, StoreError};

const DEADLINE: Duration = Duration::from_secs(1);

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scope.lua")));

enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub struct Link {
    pub settings: ValkeySettings,
    client: Client,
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
        Ok(Self {
            client: client.map_err(|error| StoreError(error.to_string()))?,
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
        // The braces put both keys in one slot of a cluster.
        let state = format!("{}:{{{}}}", self.settings.namespace, scope.0);
        let mut invocation = SCRIPT.key(&state);
        invocation.key(state + ":leases").arg(operation).arg(arguments.to_string());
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
            Some(connection) => Arc::clone(connection),
            none => Arc::clone(none.insert(self.connect().await?.into())),
        };
        match &**used.insert(connection) {
            Connection::Single(connection) => {
                invocation.invoke_async(&mut connection.clone()).await
            }
            Connection::Cluster(connection) => {
                invocation.invoke_async(&mut connection.clone()).await
            }
        }
    }

    async fn connect(&self) -> RedisResult<Connection> {
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let mut single = self.client.get_multiplexed_async_connection_with_config(&config).await?;
        let info: RedisResult<String> =
            redis::cmd("INFO").arg("cluster").query_async(&mut single).await;
        if !info.is_ok_and(|info| info.contains("cluster_enabled:1")) {
            return Ok(Connection::Single(single));
        }
        let cluster = ClusterClient::new([self.client.get_connection_info().clone()])?;
        cluster.get_async_connection().await.map(Connection::Cluster)
    }
}
