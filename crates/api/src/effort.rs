//! A request's work, reply and memory, estimated before it is admitted, and their ceilings.

use std::sync::Arc;

use weirgate_decide::work::{
    MAX_WORK_TOKENS, Rows, SHORTLIST_LABELS, estimated_tokens, of_asking, of_embedding, of_example,
    of_judging, of_rivals,
};
use weirgate_decide::{Field, Hints, Inquiry, Label, Node, Shape, Teaching, plain};

use crate::ApiError;
use crate::error::too_big;
use crate::json::{compact_length, utf16_length};

const MAX_CELLS: usize = 1_000_000;
const MAX_REPLY_BYTES: usize = 128 << 20;
/// Up to this much memory, a request's own code takes a few milliseconds.
const SMALL_MEMORY_BYTES: usize = 300 << 10;

/// What a value takes in a reply beside its name, with its probability and place, and in memory.
const VALUE_BYTES: usize = 12;
const GROUNDS_BYTES: usize = 56;
const VALUE_MEMORY_BYTES: usize = 300;
/// A text's passages, candidates and their embeddings, for each of its characters.
const TEXT_MEMORY_BYTES: usize = 100;
/// A field's fit to each key of a text, for each of the text's characters.
const FIT_MEMORY_BYTES: usize = 4;
const USUAL_SPAN_BYTES: usize = 600;
/// What the models read around a caller's phrase, such as "What is the".
const FRAME_TOKENS: usize = 6;
/// An example's embedding, and its share of the matrices of a fit.
const EXAMPLE_MEMORY_BYTES: usize = 32 << 10;
const JUDGED_LABELS: usize = 4;
const JUDGED_MEMBERS: usize = 8;
const PASSES_FOR_ENTITIES: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Effort {
    /// For each part, such as a text or a question, in the order of their work.
    part_tokens: Vec<usize>,
    cells: usize,
    reply_bytes: usize,
    /// Of the part that takes the most.
    memory_bytes: usize,
}

pub fn check_reply(bytes: usize) -> Result<(), ApiError> {
    if bytes <= MAX_REPLY_BYTES {
        return Ok(());
    }
    let most = MAX_REPLY_BYTES >> 20;
    let own = bytes.div_ceil(1 << 20);
    Err(too_big(format!("expected a reply of at most {most} MiB, estimated {own} MiB")))
}

/// As a JSON string.
fn written_bytes(words: &str) -> usize {
    words.len() + compact_length(&words) - utf16_length(words)
}

fn text_memory_bytes(texts: &[Arc<str>]) -> usize {
    texts.iter().map(|text| utf16_length(&**text) * TEXT_MEMORY_BYTES).sum()
}

fn label_tokens(label: &Label) -> usize {
    estimated_tokens(&label.name) + estimated_tokens(&label.description)
}

/// What some phrases cost against a text, from the tokens of both.
type Judging = fn(usize, &[usize]) -> usize;

fn each_apart(text_tokens: usize, phrase_tokens: &[usize]) -> usize {
    phrase_tokens.iter().map(|phrase| of_judging(text_tokens, *phrase)).sum()
}

fn judging_tokens(texts: &[Arc<str>], phrase_tokens: &[usize], judging: Judging) -> usize {
    let of_text = |text: &Arc<str>| {
        let tokens = estimated_tokens(text);
        of_embedding(tokens) + judging(tokens, phrase_tokens)
    };
    texts.iter().map(of_text).sum()
}

impl Effort {
    fn part(tokens: usize, reply_bytes: usize, memory_bytes: usize) -> Self {
        Self { part_tokens: vec![tokens], cells: 0, reply_bytes, memory_bytes }
    }

    fn judging(texts: &[Arc<str>], phrases: &[&String], reply_bytes: usize, how: Judging) -> Self {
        let tokens: Vec<usize> = phrases.iter().map(|phrase| estimated_tokens(phrase)).collect();
        let phrase_bytes: usize = phrases.iter().map(|phrase| phrase.len()).sum();
        let memory = text_memory_bytes(texts)
            + texts.len() * (phrases.len() * VALUE_MEMORY_BYTES + phrase_bytes);
        Self::part(judging_tokens(texts, &tokens, how), reply_bytes * texts.len(), memory)
    }

    pub fn yes_no(texts: &[Arc<str>], statements: &[String], hints: &Hints) -> Self {
        let phrases = statements.iter().chain(&hints.when_true).chain(&hints.when_false);
        let reply = statements.iter().map(|it| written_bytes(it) + GROUNDS_BYTES).sum();
        Self::judging(texts, &phrases.collect::<Vec<_>>(), reply, each_apart)
    }

    pub fn rate(texts: &[Arc<str>], scale: &[String]) -> Self {
        let reply = scale.iter().map(|level| written_bytes(level) + VALUE_BYTES).sum();
        Self::judging(texts, &scale.iter().collect::<Vec<_>>(), reply, of_rivals)
    }

    /// Every phrase is embedded, and a few are judged.
    fn competing(texts: &[Arc<str>], phrase_tokens: &[usize], reply_bytes: usize) -> Self {
        let all = phrase_tokens.iter().sum::<usize>();
        let count = phrase_tokens.len();
        let judged = vec![all / count.max(1) + FRAME_TOKENS; count.min(JUDGED_LABELS)];
        // A phrase is kept as a hypothesis and as a topic, at four bytes to the token.
        let memory = text_memory_bytes(texts) + texts.len() * count * VALUE_MEMORY_BYTES + 8 * all;
        // More labels cost a pass of the precise encoder, and a crowd of them shares no reading.
        let judging = if count > SHORTLIST_LABELS { each_apart } else { of_rivals };
        let tokens = of_embedding(all) + judging_tokens(texts, &judged, judging);
        Self::part(tokens, reply_bytes * texts.len(), memory)
    }

    pub fn classify(texts: &[Arc<str>], labels: &[Label]) -> Self {
        let reply = labels.iter().map(|label| written_bytes(&label.name) + VALUE_BYTES).sum();
        Self::competing(texts, &labels.iter().map(label_tokens).collect::<Vec<_>>(), reply)
    }

    pub fn classify_tree(texts: &[Arc<str>], tree: &[Node]) -> Self {
        /// Returns the longest walk's reply. A leaf may be read with the names above it.
        fn walk(nodes: &[Node], above_tokens: usize, phrase_tokens: &mut Vec<usize>) -> usize {
            let mut level_bytes = 0;
            let mut below_bytes = 0;
            for Node { label, children } in nodes {
                phrase_tokens.push(above_tokens + label_tokens(label));
                level_bytes += written_bytes(&label.name) + VALUE_BYTES;
                let above_tokens = above_tokens + estimated_tokens(&label.name);
                below_bytes = below_bytes.max(walk(children, above_tokens, phrase_tokens));
            }
            level_bytes + below_bytes
        }
        let mut phrase_tokens = Vec::new();
        let reply = walk(tree, 0, &mut phrase_tokens);
        Self::competing(texts, &phrase_tokens, reply)
    }

    /// A part for each text. `of_text` gives its tokens and its reply, from its tokens and bytes.
    fn reading(
        texts: &[Arc<str>],
        memory_bytes: usize,
        of_text: impl Fn(usize, usize) -> (usize, usize),
    ) -> Self {
        let part = |text: &Arc<str>| {
            let text_tokens = estimated_tokens(text);
            let (tokens, reply) = of_text(text_tokens, text.len());
            let memory = memory_bytes + text_memory_bytes(std::slice::from_ref(text));
            Self::part(of_embedding(text_tokens) + tokens, reply, memory)
        };
        texts.iter().map(part).collect()
    }

    pub fn answer(texts: &[Arc<str>], questions: &[String]) -> Self {
        let tokens: Vec<usize> = questions.iter().map(|it| estimated_tokens(it)).collect();
        let reply: usize = questions.iter().map(|it| written_bytes(it) + USUAL_SPAN_BYTES).sum();
        Self::reading(texts, 0, |text, _| {
            (tokens.iter().map(|it| of_asking(text, *it)).sum(), reply)
        })
    }

    pub fn entities(texts: &[Arc<str>], types: &[Label]) -> Self {
        let name_bytes = types.iter().map(|it| written_bytes(&it.name)).max().unwrap_or(0);
        // Each type is asked whether it is a person, an organization or a place.
        let type_tokens: usize =
            types.iter().map(|it| 3 * label_tokens(it) + 3 * FRAME_TOKENS).sum();
        let mut effort = Self::reading(texts, 4 * type_tokens, |tokens, bytes| {
            (PASSES_FOR_ENTITIES * tokens, bytes / 4 * (name_bytes + GROUNDS_BYTES))
        });
        effort.part_tokens.iter_mut().take(1).for_each(|first| *first += type_tokens);
        effort
    }

    pub fn verify(texts: &[Arc<str>], field: &Label) -> Self {
        let asked = label_tokens(field) + FRAME_TOKENS;
        Self::reading(texts, asked, |tokens, bytes| (tokens + of_asking(tokens, asked), bytes))
    }

    /// One of `schemas` is filled from each text, so the costliest counts.
    pub fn extract(texts: &[Arc<str>], schemas: &[&[Field]], has_evidence: bool) -> Self {
        let leaves_of = |fields: &&[Field]| {
            let mut leaves = Vec::new();
            Leaf::gather(&plain(fields), 0, false, &mut leaves);
            leaves
        };
        let schemas: Vec<Vec<Leaf>> = schemas.iter().map(leaves_of).collect();
        let has_rows = schemas.iter().flatten().any(|leaf| leaf.is_in_row);
        let part = |text: &Arc<str>| {
            let rows = if has_rows { Rows::of(text) } else { Rows::default() };
            let each = schemas.iter().map(|leaves| Self::filling(text, rows, leaves, has_evidence));
            each.fold(Self::part(0, 0, 0), |most, own| Self {
                part_tokens: most.part_tokens.max(own.part_tokens),
                cells: most.cells.max(own.cells),
                reply_bytes: most.reply_bytes.max(own.reply_bytes),
                memory_bytes: most.memory_bytes.max(own.memory_bytes),
            })
        };
        texts.iter().map(part).collect()
    }

    fn filling(text: &Arc<str>, rows: Rows, leaves: &[Leaf], has_evidence: bool) -> Self {
        let text_tokens = estimated_tokens(text);
        let row_tokens = text_tokens / rows.most.max(1);
        let mut tokens = text_tokens;
        let mut cells = 0;
        let mut data_bytes = 0;
        let mut path_bytes = 0;
        for leaf in leaves {
            let count = if leaf.is_in_row { rows.most } else { 1 };
            tokens += match (leaf.is_in_row, leaf.option_count) {
                (false, 0) => of_asking(text_tokens, leaf.tokens),
                (false, options) => options * of_judging(text_tokens, leaf.tokens),
                (true, 0) => rows.asked.min(rows.most) * of_asking(row_tokens, leaf.tokens),
                // Many a row states its option, which then needs no model.
                (true, _) => rows.most * of_judging(row_tokens, leaf.tokens),
            };
            cells += if leaf.is_in_row { count } else { 0 };
            let span_bytes = text.len().min(count * USUAL_SPAN_BYTES) / leaves.len().isqrt();
            data_bytes += count * leaf.data_bytes + span_bytes;
            path_bytes += count * leaf.path_bytes;
        }
        let values = cells + leaves.len();
        let reply_bytes = match has_evidence {
            true => data_bytes + path_bytes + values * GROUNDS_BYTES,
            // The paths are built all the same.
            false => data_bytes.max(path_bytes),
        };
        let memory = text_memory_bytes(std::slice::from_ref(text))
            + leaves.len() * text.len() * FIT_MEMORY_BYTES
            + values * VALUE_MEMORY_BYTES;
        Self { cells, ..Self::part(tokens, reply_bytes, memory + data_bytes) }
    }

    /// With the learning of a request's own examples, as if none were remembered.
    pub fn taught(mut self, teaching: Option<&Teaching>) -> Self {
        if let (Some(Teaching::Examples(examples)), [first, ..]) =
            (teaching, &mut self.part_tokens[..])
        {
            *first +=
                examples.iter().map(|it| of_example(estimated_tokens(&it.text))).sum::<usize>();
            self.memory_bytes += examples.len() * EXAMPLE_MEMORY_BYTES;
        }
        self
    }

    /// For a reply that repeats words of the request, or escapes its own.
    pub fn with_reply(self, bytes: impl FnOnce(usize) -> usize) -> Self {
        Self { reply_bytes: bytes(self.reply_bytes), ..self }
    }

    pub fn checked(self) -> Result<Self, ApiError> {
        let cells = self.cells;
        let tokens = self.part_tokens.iter().sum::<usize>();
        if cells > MAX_CELLS {
            return Err(too_big(format!(
                "expected at most {MAX_CELLS} table cells (rows times fields), received {cells}"
            )));
        }
        if tokens > MAX_WORK_TOKENS {
            return Err(too_big(format!(
                "expected at most {MAX_WORK_TOKENS} tokens of model work, estimated {tokens}"
            )));
        }
        check_reply(self.reply_bytes).map(|()| self)
    }

    pub fn memory_bytes(&self) -> usize {
        self.memory_bytes + 2 * self.reply_bytes
    }

    pub fn is_small(&self) -> bool {
        self.part_tokens.len() * self.memory_bytes() <= SMALL_MEMORY_BYTES
    }

    pub fn begin_part(&self, index: usize, inquiry: &Inquiry) {
        let rest = self.part_tokens.get(index..).unwrap_or_default();
        let own = rest.first().copied().unwrap_or(0);
        inquiry.progress().begin_part(own as f64 / rest.iter().sum::<usize>().max(1) as f64, own);
    }
}

/// One after another.
impl FromIterator<Self> for Effort {
    fn from_iter<Efforts: IntoIterator<Item = Self>>(efforts: Efforts) -> Self {
        let mut all = Self::default();
        for own in efforts {
            all.part_tokens.extend(own.part_tokens);
            all.cells += own.cells;
            all.reply_bytes += own.reply_bytes;
            all.memory_bytes = all.memory_bytes.max(own.memory_bytes);
        }
        all
    }
}

/// A field of a schema. One that holds others counts for its own name.
struct Leaf {
    tokens: usize,
    /// Those that are judged, of a boolean or an enum.
    option_count: usize,
    data_bytes: usize,
    path_bytes: usize,
    is_in_row: bool,
}

impl Leaf {
    fn gather(fields: &[Field], above_bytes: usize, is_in_row: bool, leaves: &mut Vec<Self>) {
        for Field { name, description, shape } in fields {
            let (item, is_list) = match shape {
                Shape::Array(item) | Shape::Dictionary(item) => (&**item, true),
                other => (other, false),
            };
            let name_bytes = written_bytes(name);
            let mut leaf = Self {
                tokens: estimated_tokens(name) + estimated_tokens(description),
                option_count: 0,
                data_bytes: name_bytes + VALUE_BYTES,
                path_bytes: above_bytes + name_bytes + 2,
                is_in_row,
            };
            match item {
                Shape::Object(children) => {
                    Self::gather(children, leaf.path_bytes, is_in_row || is_list, leaves);
                }
                Shape::Tuple { places, .. } => {
                    Self::gather(places, leaf.path_bytes, is_in_row || is_list, leaves);
                }
                // Each row may have an entry, with a path of its own.
                _ if matches!(shape, Shape::Dictionary(_)) => leaf.is_in_row = true,
                Shape::Array(_) | Shape::Dictionary(_) => leaf.is_in_row = true,
                Shape::Boolean => leaf.option_count = 2,
                Shape::Enum(members) => {
                    let bytes = members.iter().map(|member| member.to_string().len());
                    leaf.data_bytes +=
                        if is_list { bytes.sum::<usize>() } else { bytes.max().unwrap_or(0) };
                    leaf.option_count = members.len().min(JUDGED_MEMBERS);
                }
                _ => {}
            }
            leaves.push(leaf);
        }
    }
}
