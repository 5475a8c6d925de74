//! The list of classifiers with the form that teaches one, and a classifier's report.

use maud::{Markup, html};
use weirgate_accounts::{Key, KeyKind};
use weirgate_api::classifiers::{Findings, NAME_LENGTH, Report, Summary};

use crate::http::console::fields::alert;
use crate::http::console::key_choice::KeyChoice;
use crate::http::console::layout::{count, day, figure, table};
use crate::http::console::visit::Member;
use crate::http::console::{Failure, Fields, Page, sent};

const TITLE: &str = "Classifiers";

fn percent(share: Option<f64>) -> String {
    share.map_or("–".to_owned(), |share| format!("{:.1}%", share * 100.0))
}

fn accuracy(summary: &Summary) -> String {
    percent(summary.accuracy.map(|it| it.0))
}

/// The end of a form: its key and its `button`. Of the valid keys, those that `suit` are offered.
async fn sending(
    member: &Member,
    fields: &Fields,
    suit: impl Fn(&Key) -> bool,
    button: Markup,
) -> Result<Markup, Failure> {
    let mut keys = member.keys().await?;
    keys.retain(suit);
    let choice = KeyChoice::new(member, keys, fields.get("key").map(String::as_str));
    Ok(choice.in_form(member, "that may do this", button))
}

pub async fn list(member: &Member, fields: &Fields) -> Page {
    member.0.app.classifiers()?;
    let all = member.0.app.accounts.classifiers(member.1.id).await?;
    let row = |summary: Summary| {
        html! {
            td.words { a href=(member.url(&format!("classifiers/{}", summary.name))) {
                (summary.name)
            } }
            td.number { (count(summary.example_count)) }
            td.number.minor { (count(summary.label_count)) }
            td.number { (accuracy(&summary)) }
            td.minor { (summary.made_by.as_ref()) " key" }
            td.date.minor { (day(Some(summary.updated_at))) }
        }
    };
    let headings = ["Name", ">Examples", ">Labels?", ">Accuracy", "Made by?", "Changed?"];
    let typed = |name: &str| fields.get(name);
    let end = sending(member, fields, |_| true, html! { button { "Learn" } }).await?;
    member.page(TITLE, html! {
        section {
            h2 { "Classifiers" }
            (table(&headings, "No classifiers yet.", all.iter().map(Summary::of).map(row)))
        }
        section {
            h2 { "Teach a classifier" }
            p.quiet {
                "Upload a CSV file with a column of texts and a column of labels. The examples are \
                 stored until you delete the classifier. A test key can use what a production key \
                 made, but not read or change it."
            }
            form.stack method="post" enctype="multipart/form-data"
                action=(member.url("classifiers")) {
                (member.0.field("body", "CSV file", html! {
                    input type="file" name="file" accept=".csv,.tsv,.txt" required;
                }))
                div.row {
                    (member.0.field("name", "Name", html! { input name="name" value=[typed("name")]
                        maxlength=(NAME_LENGTH.end()) placeholder="tickets" required; }))
                    label { "Text column (optional)"
                        input name="text_column" value=[typed("text_column")]; }
                    label { "Label column (optional)"
                        input name="label_column" value=[typed("label_column")]; }
                }
                label.check {
                    input type="checkbox" name="adds" checked[fields.contains_key("adds")];
                    "Add to the classifier of this name. Otherwise it is replaced."
                }
                (end)
            }
        }
    })
}

pub async fn one(member: &Member, fields: &Fields, outcome: Option<Markup>) -> Page {
    let Report { summary, findings } =
        member.0.app.classifiers()?.report(member.1.id, &member.0.path["name"]).await?;
    let url = member.url(&format!("classifiers/{}", summary.name));
    let is_test = summary.made_by == KeyKind::Test;
    let trying = sending(member, fields, |_| true, html! { button { "Classify" } }).await?;
    let may_delete = |key: &Key| is_test || key.kind != KeyKind::Test;
    let delete = html! { button.danger { "Delete for good" } };
    let deleting = sending(member, &Fields::new(), may_delete, delete).await?;
    member.page(TITLE, html! {
        h2.words { (summary.name) " " small { "version " (summary.version) } }
        @if is_test { p.notice.warn {
            "A test key made this, so any test key can change it. Teach it with a production key \
             before you rely on it."
        } }
        (figures(&summary, &findings))
        div.halves {
            section { form.stack method="post" action={ (url) "#result" } {
                // A text area drops its first line end.
                label { "Text to try" textarea name="text" rows="3" required {
                    "\n" (sent(fields, "text"))
                } }
                (trying)
            } }
            section #result {
                h2 { "Result" }
                (alert(member.0.problem.as_ref().filter(|_| fields.contains_key("text")).and_then(|it| it.take())))
                (outcome.unwrap_or(html! { p.quiet { "Classify a text to see the result." } }))
            }
        }
        (tables(&findings))
        section { details.confirm {
            summary { "Delete this classifier and its examples" }
            form.stack method="post" action={ (url) "/delete" } { (deleting) }
        } }
    })
}

fn figures(summary: &Summary, findings: &Findings) -> Markup {
    let labels = format!("of {} labels", count(summary.label_count));
    let measured = summary.accuracy.map_or("needs two examples of a label", |_| "cross-validated");
    let threshold = findings.threshold.as_ref();
    let covered = threshold.map_or("none reaches it".to_owned(), |it| {
        format!("{} of texts reach it", percent(Some(it.coverage.0)))
    });
    let threshold = percent(threshold.map(|it| it.probability.0));
    html! { dl.figures {
        (figure("Accuracy", &accuracy(summary), measured))
        (figure("Examples", &count(summary.example_count), &labels))
        (figure("Threshold for 95% precision", &threshold, &covered))
    } }
}

fn tables(findings: &Findings) -> Markup {
    let confusions = findings.confusions.iter().map(|it| {
        html! { td.words { (it.label) } td.words { (it.taken_for) } td.number { (it.count) } }
    });
    let suspects = findings.suspects.iter().map(|it| {
        html! {
            td.words { (it.text) } td.words { (it.label) } td.words { (it.suggested) }
            td.number.minor { (percent(Some(it.probability.0))) }
        }
    });
    let labels = findings.examples_by_label.iter().map(|(name, examples)| {
        html! { td.words { (name) } td.number { (count(examples.as_u64().unwrap_or(0))) } }
    });
    html! {
        section {
            h2 { "Examples that look mislabelled" }
            (table(&["Text", "Label", "Suggested", ">Probability?"], "None.", suspects))
        }
        section {
            h2 { "Commonest confusions" }
            (table(&["Label", "Taken for", ">Times"], "None.", confusions))
        }
        section { details {
            summary { "Examples by label" }
            (table(&["Label", ">Examples"], "", labels))
        } }
    }
}
