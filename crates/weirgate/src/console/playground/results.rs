//! A result for the eye: scores as bars, and spans marked in their text.

use maud::{Markup, html};
use serde_json::Value;

use crate::console::layout::{bar, table};

fn words(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn entries(value: &Value) -> impl Iterator<Item = (String, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value))
}

fn bars<'a>(scores: impl IntoIterator<Item = (String, &'a Value)>) -> Markup {
    html! { div.bars { @for (name, score) in scores.into_iter().filter_map(|(name, score)| Some((name, score.as_f64()?))) {
        span { (name) } (bar(&name, score)) span.number { (format!("{:.1}%", score * 100.0)) }
    } } }
}

/// Each span has `start` and `end`, and a name for its mark.
fn marked<'a>(text: &str, spans: impl IntoIterator<Item = (String, &'a Value)>) -> Markup {
    let place = |(name, span): (String, &Value)| {
        Some((span["start"].as_u64()? as usize, span["end"].as_u64()? as usize, name))
    };
    let (mut spans, mut rest, mut shown) =
        (spans.into_iter().filter_map(place).collect::<Vec<_>>(), text.chars(), 0);
    spans.sort();
    spans.dedup_by(|later, kept| later.0 < kept.1);
    let mut until = |end: usize| {
        rest.by_ref().take(end - std::mem::replace(&mut shown, end)).collect::<String>()
    };
    html! { @if !spans.is_empty() { p.marked {
        @for (start, end, name) in spans { (until(start)) mark { (until(end)) @if !name.is_empty() { small { (name) } } } }
        (until(usize::MAX))
    } } }
}

pub fn of(task: &str, request: &Value, result: &Value) -> Markup {
    let text = request["text"].as_str().unwrap_or_default();
    let probability = |name: &str| bars([(name.to_owned(), &result["probability"])]);
    let verdict = |words: &str| html! { p.verdict { (words) } };
    html! { @match task {
        "classify" => { (verdict(&words(&result["label"]))) (bars(entries(&result["scores"]))) }
        "classify-tree" => {
            (verdict(&items(&result["path"]).map(words).collect::<Vec<_>>().join(" › ")))
            @for level in items(&result["levels"]) { (bars(entries(&level["scores"]))) }
        }
        "rate" => { (verdict(&words(&result["label"]))) (bars(items(&request["scale"]).map(words).zip(items(&result["scores"])))) }
        "yes-no" => { (verdict(if result["answer"] == true { "Yes" } else { "No" })) (probability("yes")) }
        "verify" => {
            (verdict(if result["matches"] == true { "It matches" } else { "It does not match" })) (probability("match"))
            @for found in items(&result["found"]) { p { "Found " mark { (words(found)) } } }
        }
        "answer" => { (verdict(result["answer"].as_str().unwrap_or("The text does not say"))) (probability("probability")) (marked(text, [(String::new(), result)])) }
        "entities" => {
            (marked(text, items(&result["entities"]).map(|entity| (words(&entity["type"]), entity))))
            (table(&["Type", "Text"], "None found.", items(&result["entities"]).map(|entity| html! { td { (words(&entity["type"])) } td { (words(&entity["text"])) } })))
        }
        "extract" => {
            (table(&["Field", "Value"], "", entries(&result["data"]).map(|(name, value)| html! { td { (name) } td { (words(value)) } })))
            (marked(text, entries(&result["evidence"])))
        }
        _ => (table(&[">From", "Words"], "No speech.", items(&result["segments"]).map(|segment| html! { td.number { (segment["start"]) " s" } td { (words(&segment["text"])) } }))),
    } }
}
