//! The schema's versions, compiled in. `sqlx::migrate!` would build TLS and SQLite a second time.

use sqlx::SqlSafeStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

pub fn sqlite() -> Migrator {
    migrator(&[
        ("accounts", include_str!("../migrations/sqlite/0001_accounts.sql")),
        (
            "passes and reversals",
            include_str!("../migrations/sqlite/0002_passes_and_reversals.sql"),
        ),
        ("confinement", include_str!("../migrations/sqlite/0003_confinement.sql")),
        ("classifiers", include_str!("../migrations/sqlite/0004_classifiers.sql")),
        ("shop", include_str!("../migrations/sqlite/0005_shop.sql")),
        ("teams", include_str!("../migrations/sqlite/0006_teams.sql")),
    ])
}

pub fn postgres() -> Migrator {
    migrator(&[
        ("accounts", include_str!("../migrations/postgres/0001_accounts.sql")),
        (
            "passes and reversals",
            include_str!("../migrations/postgres/0002_passes_and_reversals.sql"),
        ),
        ("confinement", include_str!("../migrations/postgres/0003_confinement.sql")),
        ("classifiers", include_str!("../migrations/postgres/0004_classifiers.sql")),
        ("shop", include_str!("../migrations/postgres/0005_shop.sql")),
        ("teams", include_str!("../migrations/postgres/0006_teams.sql")),
    ])
}

fn migrator(steps: &[(&'static str, &'static str)]) -> Migrator {
    let migration = |(version, &(name, sql)): (i64, &(&'static str, &'static str))| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    Migrator::with_migrations((1..).zip(steps).map(migration).collect())
}
