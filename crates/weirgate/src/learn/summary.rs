//! A classifier's report, and what became of the file's rows, for people or for scripts.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

use super::Material;
use super::teacher::Taught;
use crate::rows::some_lines;

const SHOWN_ITEMS: usize = 10;

#[derive(serde::Serialize)]
pub struct Summary {
    /// As the API gives it, with the line of each suspect that is in this file.
    #[serde(flatten)]
    report: Value,
    unlabelled_lines: Vec<usize>,
    lines_without_text: Vec<usize>,
    /// The rows whose text a later row has too.
    repeated: usize,
    /// Of the version that this one replaced whole.
    replaced_examples: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    teacher: Option<Taught>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn percent(share: &Value) -> String {
    format!("{:.1}%", share.as_f64().unwrap_or_default() * 100.0)
}

impl Summary {
    pub(super) fn new(
        mut report: Value,
        material: &Material,
        teacher: Option<Taught>,
        replaced_examples: Option<u64>,
    ) -> Self {
        let lines: HashMap<_, _> =
            material.examples.iter().map(|it| ((&*it.text, &*it.label), it.line)).collect();
        let suspects = report.get_mut("suspects").and_then(Value::as_array_mut);
        for suspect in suspects.into_iter().flatten() {
            let example = suspect["text"].as_str().zip(suspect["label"].as_str());
            if let Some(line) = example.and_then(|example| lines.get(&example).copied()) {
                suspect["line"] = line.into();
            }
        }
        Self {
            report,
            unlabelled_lines: material.unlabelled.iter().map(|(line, _)| *line).collect(),
            lines_without_text: material.lines_without_text.clone(),
            repeated: material.examples.len() - material.distinct_count(),
            teacher,
            replaced_examples,
        }
    }

    fn write_rows(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some(count) = self.replaced_examples {
            writeln!(out, "  replaced           a version of {count} examples, which --add keeps")?;
        }
        if self.repeated > 0 {
            writeln!(out, "  repeated texts     {}; each has its last label", self.repeated)?;
        }
        let mut left_out = vec![("without a text", &self.lines_without_text)];
        match &self.teacher {
            Some(Taught { tier, min_probability, kept, left, refused_lines }) => {
                writeln!(
                    out,
                    "  teacher            {tier}: {kept} kept at {min_probability} or more, \
                     {left} left"
                )?;
                left_out.push(("that the teacher refused", refused_lines));
            }
            None => left_out.push(("without a label (see --teacher)", &self.unlabelled_lines)),
        }
        for (reason, lines) in left_out.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(out, "  left out           {} {reason}: {}", lines.len(), some_lines(lines))?;
        }
        Ok(())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let report = &self.report;
        let name = report["name"].as_str().unwrap_or_default();
        let label_count = report["labels"].as_object().map_or(0, |labels| labels.len());
        let (version, count) = (&report["version"], &report["example_count"]);
        writeln!(out, "{name}, version {version}: {count} examples of {label_count} labels")?;
        self.write_rows(out)?;
        let accuracy = match &report["accuracy"] {
            Value::Null => "unknown, since no label has two examples".to_owned(),
            share => format!("{} by cross-validation", percent(share)),
        };
        writeln!(out, "  accuracy           {accuracy}")?;
        let threshold = match &report["threshold"] {
            Value::Null => "not reached at any probability".to_owned(),
            it => format!(
                "from a probability of {}, which keeps {}",
                it["probability"],
                percent(&it["coverage"])
            ),
        };
        writeln!(out, "  95% precision      {threshold}")?;
        for (index, it) in items(&report["confusions"]).iter().take(SHOWN_ITEMS).enumerate() {
            if index == 0 {
                writeln!(out, "  commonest confusions (label -> taken for)")?;
            }
            writeln!(
                out,
                "  {:>5}  {} -> {}",
                it["count"].to_string(),
                it["label"],
                it["taken_for"]
            )?;
        }
        for (index, it) in items(&report["suspects"]).iter().take(SHOWN_ITEMS).enumerate() {
            if index == 0 {
                writeln!(out, "  examples that look mislabelled (label -> suggested)")?;
            }
            let line = it["line"].as_u64().map(|line| format!("line {line}: ")).unwrap_or_default();
            let text: String = it["text"].as_str().unwrap_or_default().chars().take(80).collect();
            writeln!(out, "    {line}{} -> {}: {text:?}", it["label"], it["suggested"])?;
        }
        Ok(())
    }
}
