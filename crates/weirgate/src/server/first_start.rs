//! The first start makes an organization, a key and an admin token, and shows them once.

use std::io::{IsTerminal, Write};

use weirgate_accounts::{KeyKind, KeySettings, OrganizationSettings, Tier, TokenScope};

use super::StartError;
use super::data_folder::{DataFolder, at};
use crate::app::App;

const ACTOR: &str = "first start";
const NAME: &str = "default";
const FILE: &str = "first-start.txt";

pub async fn welcome_if_empty(app: &App, folder: &DataFolder, url: &str) -> Result<(), StartError> {
    let accounts = &app.accounts;
    let settings = OrganizationSettings {
        tier_override: Some(Tier::HIGHEST),
        unmetered: true,
        ..OrganizationSettings::named(NAME)
    };
    let Some(organization) = accounts.create_first_organization(ACTOR, &settings).await? else {
        return Ok(());
    };
    let settings = KeySettings { name: NAME.to_owned(), ..KeySettings::default() };
    let (_, key) =
        accounts.create_key(ACTOR, organization.id, KeyKind::Production, &settings).await?;
    let token = match app.admin_token {
        Some(_) => None,
        None => Some(accounts.create_admin_token(ACTOR, NAME, TokenScope::Admin, false).await?.1),
    };

    let token = token.as_ref().map_or("the value of WEIRGATE_ADMIN_TOKEN", |token| token.reveal());
    let (key, call) = (key.reveal(), example_call(app, url, key.reveal()));
    let welcome = format!(
        "\nWeirgate made the organization \"{NAME}\". Its secrets are shown only this once.\n\n  \
         API key:      {key}\n  Admin token:  {token}\n\nThe console is at {url}/console. When the log says \"ready\", try it:\n\n{call}\n\n"
    );
    if std::io::stdout().is_terminal() {
        std::io::stdout().write_all(welcome.as_bytes())?;
    } else {
        let (mut file, path) = folder.create_private(FILE)?;
        file.write_all(welcome.as_bytes()).and_then(|()| file.sync_all()).map_err(at(&path))?;
        tracing::info!(
            "the first API key, the admin token and a curl line are in {}",
            path.display()
        );
    }
    Ok(())
}

fn example_call(app: &App, url: &str, key: &str) -> String {
    const BODY: &str =
        r#"{"text":"I was charged twice this month.","labels":["billing","shipping","other"]}"#;
    let authorization = format!("-H 'authorization: Bearer {key}'");
    match app.cascade() {
        Some(_) => format!(
            "curl {url}/v1/decision-machine-1/classify {authorization} -H 'content-type: \
             application/json' -d '{BODY}'"
        ),
        None => format!("curl {url}/v1/models {authorization}"),
    }
}
