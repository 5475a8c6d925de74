//! Engines with `systemone = true`, against fake decision servers on loopback.

mod deciding;
mod fake;
mod named;

use serde_json::{Value, json};

use self::fake::FakeServer;
use crate::harness::{Reply, Server};

/// A gateway with the decision model `judge`, and one customer of it. A token costs 1,000
/// billionths of a dollar as input, and 4,000 as output.
struct Front {
    server: Server,
    fake: FakeServer,
    organization: String,
    key: String,
}

fn engine_config(kind: &str, urls: &[&str]) -> String {
    format!(
        "[[engines]]\nmodel = 'judge'\nupstream_model = 'nimble'\nkind = '{kind}'\nurls = {urls:?}\n\
         systemone = true\nprice = {{ input = '1', output = '4' }}\n"
    )
}

impl Front {
    /// `settings` continue the engine's table, and may start others.
    async fn start(kind: &'static str, settings: &str) -> Self {
        let fake = FakeServer::start(kind).await;
        Self::of(&(engine_config(kind, &[&fake.url]) + settings), fake).await
    }

    async fn of(config: &str, fake: FakeServer) -> Self {
        let server = Server::start(config).await;
        let organization = server.organization(json!({ "tier_override": 4 })).await;
        server.pay(&organization, "first", "10", "credit").await.ok();
        let key = server.key(&organization, "production").await;
        Self { server, fake, organization, key }
    }

    async fn post(&self, route: &str, body: &Value) -> Reply {
        self.server.call(&self.key, &format!("POST /v1/{route}"), body.to_string()).await
    }

    async fn calls(&self) -> Value {
        self.server.get(&format!("{}/calls", self.organization)).await["data"].take()
    }

    /// The number of questions in each call that the server got since it was last asked.
    fn question_counts(&self) -> Vec<usize> {
        let count = |request: &Value| request["questions"].as_object().unwrap().len();
        self.fake.take_requests().iter().map(count).collect()
    }
}

fn noul(statement: &str) -> Value {
    json!({ "type": "noul", "instructions": statement })
}
