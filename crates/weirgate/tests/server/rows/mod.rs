//! The binary's `learn`, `batch` and `eval`, against a server with fake models on a loopback port.

mod batch;
mod eval;
mod learn;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tokio::process::Command;

use crate::harness::Server;

const TICKETS: &str = "id,text\n1,\"My cats, again\"\n2,Two dogs\n3,More cats\n";

struct Desk {
    server: Server,
    key: String,
    url: String,
    folder: tempfile::TempDir,
}

impl Desk {
    async fn new(config: &str) -> Self {
        Self::at(Server::start(config).await).await
    }

    async fn at(server: Server) -> Self {
        server.networks.embeds_words.store(true, Ordering::SeqCst);
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let router = weirgate::http::router(Arc::clone(&server.app));
        tokio::spawn(axum::serve(listener, router).into_future());
        Self {
            key: server.unmetered_key().await,
            server,
            url,
            folder: tempfile::tempdir().unwrap(),
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// With the header.
    fn column(&self, file: &str, index: usize) -> Vec<String> {
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).from_path(self.path(file)).unwrap();
        reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
    }

    /// Standard output, or standard error if the command fails.
    async fn run(&self, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO_BIN_EXE_weirgate"))
            .current_dir(self.folder.path())
            .env("WEIRGATE_KEY", &self.key)
            .args(arguments.split(' '))
            .args(["--data-dir", ".", "--url", &self.url])
            .output();
        let (output, text) = (output.await.unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    async fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).await.unwrap()).unwrap()
    }

    async fn assert_refuses(&self, arguments: &str, cause: &str) {
        let message = self.run(arguments).await.unwrap_err();
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}
