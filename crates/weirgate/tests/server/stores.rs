//! These tests are the stores' contract. They run on the embedded ones, and `scripts/integration`
//! runs them again with `WEIRGATE_TEST_DATABASE` and `WEIRGATE_TEST_LIMITS` naming shared ones.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use weirgate::config::Config;
use weirgate::server::limits_store::valkey_settings;
use weirgate_accounts::{Accounts, Clock};
use weirgate_limits::{MemoryStore, Store, ValkeySettings, ValkeyStore};

const FILE: &str = "weirgate.db";

/// A server's URL, and a name for the test's own schema in it.
fn postgres(folder: &Path) -> Option<(String, String)> {
    let schema = folder.file_name()?.to_string_lossy().to_lowercase().replace('.', "");
    let url = std::env::var("WEIRGATE_TEST_DATABASE").ok()?;
    Some((format!("{url}?options=-csearch_path%3D{schema}"), schema))
}

pub async fn execute(folder: &Path, sql: &str) -> sqlx::Result<()> {
    sqlx::any::install_default_drivers();
    let url = postgres(folder)
        .map_or(format!("sqlite://{}", folder.join(FILE).display()), |(url, _)| url);
    sqlx::raw_sql(AssertSqlSafe(sql))
        .execute(&mut AnyConnection::connect(&url).await?)
        .await
        .map(drop)
}

/// Every byte of SQLite's files, free pages too, or every row in PostgreSQL.
pub async fn contents(folder: &Path) -> String {
    if let Some((url, _)) = postgres(folder) {
        let all = sqlx::query_scalar("SELECT schema_to_xml(current_schema, true, false, '')::text");
        return all.fetch_one(&mut AnyConnection::connect(&url).await.unwrap()).await.unwrap();
    }
    // Closing the files in this process would drop SQLite's locks on them.
    let files = [FILE, "weirgate.db-wal"].map(|name| folder.join(name));
    let read = std::process::Command::new("cat").args(files).output().unwrap();
    String::from_utf8_lossy(&read.stdout).into_owned()
}

/// As another node would.
pub async fn open_again(config: &Config, folder: &Path, clock: Clock) -> Arc<Accounts> {
    let rules = config.billing_rules();
    Arc::new(match postgres(folder) {
        Some((url, _)) => Accounts::open_postgres(&url, rules, Some(clock)).await.unwrap(),
        None => Accounts::open_sqlite(&folder.join(FILE), rules, clock).await.unwrap(),
    })
}

/// A SQLite store that is in `folder` already gets copied to PostgreSQL.
pub async fn open(
    config: &Config,
    folder: &Path,
    clock: Clock,
    now_ms: impl Fn() -> u64 + Send + Sync + 'static,
) -> (Arc<Accounts>, Arc<dyn Store>) {
    let embedded = Accounts::open_sqlite(&folder.join(FILE), config.billing_rules(), clock.clone())
        .await
        .unwrap();
    let Some((url, schema)) = postgres(folder) else {
        return (embedded.into(), Arc::new(MemoryStore::with_clock(now_ms)));
    };
    execute(folder, &format!("CREATE SCHEMA {schema}")).await.unwrap();
    let accounts =
        Arc::new(Accounts::open_postgres(&url, config.billing_rules(), Some(clock)).await.unwrap());
    embedded.copy_into(&accounts).await.unwrap();
    let settings =
        valkey_settings(&std::env::var("WEIRGATE_TEST_LIMITS").unwrap(), &config.region, &accounts);
    // The tests' clock jumps by months, past any real lease.
    let settings = ValkeySettings {
        lease: Duration::from_hours(1 << 20),
        test_clock_ms: Some(Box::new(now_ms)),
        ..settings
    };
    (accounts, ValkeyStore::start(settings).unwrap())
}
