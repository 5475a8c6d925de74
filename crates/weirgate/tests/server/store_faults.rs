//! A SQLite store whose files are lost while it is open, and calls that it never confirmed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use jiff::Timestamp;
use weirgate::config::Config;
use weirgate_accounts::*;

struct Store {
    accounts: Accounts,
    organization: OrganizationId,
    folder: tempfile::TempDir,
}

async fn open(path: &Path) -> Accounts {
    let rules = toml::from_str::<Config>("").unwrap().billing_rules();
    let clock = Arc::new(|| "2027-03-10T00:00:00Z".parse().unwrap());
    Accounts::open_sqlite(path, rules, clock).await.unwrap()
}

impl Store {
    /// With ten dollars paid.
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let accounts = open(&folder.path().join("weirgate.db")).await;
        let settings = OrganizationSettings::named("Acme");
        let organization = accounts.create_organization("test", &settings).await.unwrap().id;
        let store = Self { accounts, organization, folder };
        store.pay("first").await.unwrap();
        store
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    async fn pay(&self, reference: &str) -> Result<Payment, AccountsError> {
        let payment = NewPayment {
            plan: None,
            reference: reference.to_owned(),
            amount: Usd::dollars(10),
            kind: PaymentKind::Credit,
            paid_at: None,
        };
        self.accounts.pay("test", self.organization, &payment).await
    }
}

#[tokio::test]
async fn no_payment_is_acknowledged_once_a_file_is_deleted_or_replaced() {
    for name in ["weirgate.db", "weirgate.db-wal", "weirgate.db-shm"] {
        for is_replaced in [false, true] {
            let store = Store::new().await;
            fs::remove_file(store.file(name)).unwrap();
            if is_replaced {
                fs::write(store.file(name), "").unwrap();
            }
            for reference in ["second", "first"] {
                let refusal = store.pay(reference).await.unwrap_err().to_string();
                assert!(refusal.contains(&format!("{name} was deleted or replaced")), "{refusal}");
            }
            let rescued = open(&store.accounts.rescue().await.unwrap().unwrap()).await;
            let balance = rescued.organization(store.organization).await.unwrap().balance();
            assert_eq!(balance, Usd::dollars(10));
        }
    }
}

#[tokio::test]
async fn no_payment_is_acknowledged_once_a_file_is_overwritten_in_place() {
    for name in ["weirgate.db", "weirgate.db-wal", "weirgate.db-shm"] {
        let store = Store::new().await;
        store.accounts.back_up(&store.file("backup")).await.unwrap();
        let older = fs::read(store.file(if name == "weirgate.db" { "backup" } else { name }));
        store.pay("second").await.unwrap();
        fs::write(store.file(name), older.unwrap()).unwrap();
        let refusal = store.pay("third").await.unwrap_err().to_string();
        assert!(refusal.contains(&format!("{name} was emptied or overwritten")), "{refusal}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn another_connections_checkpoints_are_no_fault() {
    use sqlx::{Connection, Executor};
    let store = Store::new().await;
    let url = format!("sqlite://{}", store.file("weirgate.db").display());
    let mut other = sqlx::AnyConnection::connect(&url).await.unwrap();
    let checkpoints = async {
        for _ in 0..50 {
            other.execute("PRAGMA wal_checkpoint(PASSIVE)").await.unwrap();
            other.execute("PRAGMA wal_checkpoint(TRUNCATE)").await.unwrap();
        }
    };
    let payments = async {
        for number in 0..100 {
            store.pay(&number.to_string()).await.unwrap();
        }
    };
    tokio::join!(checkpoints, payments);
    store.accounts.look_for_damage().await.unwrap();
}

#[tokio::test]
async fn of_simultaneous_backups_to_one_path_one_is_saved() {
    let store = Store::new().await;
    let target = store.file("backup");
    let outcomes = join_all((0..4).map(|_| store.accounts.back_up(&target))).await;
    let refusals = outcomes.iter().filter(|end| matches!(end, Err(AccountsError::BackupExists(_))));
    assert_eq!(refusals.count(), 3);
    assert!(!open(&target).await.is_empty().await.unwrap());
}

#[tokio::test]
async fn unconfirmed_calls_are_charged_once_and_unanswered_ones_are_reversed() {
    let Store { accounts, organization, folder } = Store::new().await;
    let settings = KeySettings::default();
    let created = accounts.create_key("test", organization, KeyKind::Production, &settings).await;
    let key_id = created.unwrap().0.id;
    let [stored, unanswered, missing] = [1, 2, 4].map(|dollars| CallRecord {
        budget_source_key_id: None,
        trace: Default::default(),
        id: accounts.next_call_id(accounts.now()),
        organization_id: organization,
        key_id,
        model: "model".into(),
        outcome: Outcome::Completed,
        estimated: false,
        usage: Usage { cost: Usd::dollars(dollars), ..Usage::default() },
    });
    accounts.record(&[&stored, &unanswered]).await.unwrap();
    let withheld = CallRecord { outcome: Outcome::Failed, usage: Usage::default(), ..unanswered };
    let calls = [stored, withheld, missing.clone(), missing];

    let file = UnconfirmedCalls::at(folder.path().join("unconfirmed"));
    for _ in 0..2 {
        fs::write(file.path(), r#"{"id":"cut o"#).unwrap();
        file.add(&calls).await.unwrap();
        accounts.record_unconfirmed(&file, Timestamp::UNIX_EPOCH).await.unwrap();
        let balance = accounts.organization(organization).await.unwrap().balance();
        assert_eq!((balance, file.path().exists()), (Usd::dollars(10 - 1 - 4), false));
    }
}
