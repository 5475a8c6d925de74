//! A classifier's labels and examples in memory, and their form in the store.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use weirgate_decide::{Embedding, Example, Label, MAX_TAUGHT_LABELS, text_key};

use super::MAX_EXAMPLES;
use super::upload::Upload;
use crate::ApiError;
use crate::spellings::{commonest_spellings, is_slip_of, spelling_key};

#[derive(Default)]
pub struct ExampleSet {
    pub labels: Vec<Label>,
    pub examples: Vec<Example>,
    /// Of the first examples. The others are still to be embedded.
    pub embeddings: Vec<Embedding>,
    /// How many of the examples are in the store with these embeddings.
    pub stored_count: usize,
    index_by_text: HashMap<u64, usize>,
}

fn invalid(message: String) -> ApiError {
    ApiError::InvalidRequest(message)
}

/// Labels in the order of their first mention.
#[derive(Default)]
struct LabelList {
    labels: Vec<Label>,
    index_by_key: HashMap<String, usize>,
}

impl LabelList {
    fn mention(&mut self, name: &str, description: &str) -> usize {
        let index = *self.index_by_key.entry(spelling_key(name)).or_insert(self.labels.len());
        if index == self.labels.len() {
            self.labels.push(Label { name: name.trim().to_owned(), description: String::new() });
        }
        if !description.is_empty() {
            self.labels[index].description = description.to_owned();
        }
        index
    }
}

impl ExampleSet {
    /// A row whose text is there already corrects its label. A refusal leaves the set as it was.
    pub fn add(&mut self, upload: &Upload) -> Result<(), ApiError> {
        let (labels, answers) = self.labels_with(upload)?;
        let is_new = |key: &u64| !self.index_by_text.contains_key(key);
        let texts = upload.rows.iter().map(|row| text_key(&row.text));
        let count = self.examples.len() + texts.filter(is_new).collect::<HashSet<_>>().len();
        if count > MAX_EXAMPLES {
            return Err(invalid(format!(
                "examples: Too big: a classifier holds at most {MAX_EXAMPLES} examples, and this \
                 would make {count}"
            )));
        }
        self.labels = labels;
        for (row, label) in upload.rows.iter().zip(answers) {
            self.put(Arc::clone(&row.text), label);
        }
        Ok(())
    }

    fn put(&mut self, text: Arc<str>, label: usize) {
        let index = *self.index_by_text.entry(text_key(&text)).or_insert(self.examples.len());
        match self.examples.get_mut(index) {
            Some(example) => example.label = label,
            None => self.examples.push(Example { text, label }),
        }
    }

    /// The labels once `upload` is added, and the label of each of its rows.
    fn labels_with(&self, upload: &Upload) -> Result<(Vec<Label>, Vec<usize>), ApiError> {
        let mut list = LabelList::default();
        for Label { name, description } in self.labels.iter().chain(upload.labels.iter().flatten())
        {
            if name.trim().is_empty() {
                return Err(invalid("labels: Too small: expected more than spaces".to_owned()));
            }
            list.mention(name, description);
        }
        let listed_count = upload.labels.as_ref().map_or(usize::MAX, |_| list.labels.len());
        for name in commonest_spellings(upload.rows.iter().map(|row| &*row.label)) {
            list.mention(name, "");
        }
        let new = list.labels[self.labels.len()..].iter().take(MAX_TAUGHT_LABELS);
        for Label { name, .. } in new.filter(|_| upload.labels.is_none()) {
            if let Some(known) = self.labels.iter().find(|known| is_slip_of(name, &known.name)) {
                return Err(invalid(format!(
                    "examples: \"{name:.200}\" looks like a slip for \"{:.200}\". To add it as a \
                     label of its own, list it in labels",
                    known.name
                )));
            }
        }
        let mut answers = Vec::with_capacity(upload.rows.len());
        for row in &upload.rows {
            let label = list.mention(&row.label, "");
            if label >= listed_count {
                let problem = format!("\"{:.200}\" is not one of the labels", row.label);
                return Err(row.place.problem("label", &problem));
            }
            answers.push(label);
        }
        match list.labels.len() {
            2..=MAX_TAUGHT_LABELS => Ok((list.labels, answers)),
            count => Err(invalid(format!(
                "labels: a classifier has 2 to {MAX_TAUGHT_LABELS} labels, and this would make \
                 {count}"
            ))),
        }
    }

    /// The examples that the store lacks. Such files can be joined end to end.
    pub fn examples_file(&self) -> Vec<u8> {
        let mut file = Vec::new();
        for (example, embedding) in
            self.examples.iter().zip(&self.embeddings).skip(self.stored_count)
        {
            for field in [example.text.as_bytes(), embedding.as_bytes()] {
                file.extend((field.len() as u32).to_le_bytes());
                file.extend(field);
            }
        }
        file
    }

    pub fn answers_file(&self) -> Vec<u8> {
        self.examples.iter().flat_map(|example| (example.label as u32).to_le_bytes()).collect()
    }

    /// Another encoder's embeddings are left behind. `None` if the files do not fit each other.
    pub fn read(
        labels: Vec<Label>,
        mut examples_file: &[u8],
        answers_file: &[u8],
        keeps_embeddings: bool,
    ) -> Option<Self> {
        let mut set = Self { labels, ..Self::default() };
        for answer in answers_file.as_chunks().0 {
            let label = Some(u32::from_le_bytes(*answer) as usize);
            let text = str::from_utf8(take_field(&mut examples_file)?).ok()?;
            set.put(text.into(), label.filter(|label| *label < set.labels.len())?);
            let embedding = take_field(&mut examples_file)?;
            if keeps_embeddings {
                set.embeddings.push(Embedding::from_bytes(embedding)?);
            }
        }
        set.stored_count = set.embeddings.len();
        examples_file.is_empty().then_some(set)
    }
}

fn take_field<'a>(file: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = file.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    *file = rest;
    Some(field)
}
