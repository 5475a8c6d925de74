//! What `fuzz/` feeds. The test replays its seeds, which include whatever it has found.

use crate::english::{as_statement, negated};
use crate::layout::Layout;
use crate::letterhead::Letterhead;
use crate::{Document, dates, numbers, passages, patterns};

/// Reads the bytes as a document, as a number, as a date and as a statement.
pub fn text(bytes: &[u8]) {
    let original = String::from_utf8_lossy(bytes);
    crate::source::assert_sound(&original);
    let document = Document::glossed(&original.as_ref().into());
    document.written(0..document.text.len());
    for (_, range) in
        patterns::values(&document.text).into_iter().chain(patterns::phrases(&document.text))
    {
        assert!(numbers::read_at(&document.text, range.clone(), false).is_none_or(f64::is_finite));
        numbers::end_of_range(&document.text, range.clone());
        if let Some(excerpt) = document.excerpt(range) {
            assert_eq!(
                original.chars().take(excerpt.end).skip(excerpt.start).collect::<String>(),
                excerpt.text
            );
        }
    }
    let layout = Layout::new(&document);
    let cells = layout.groups().into_iter().flat_map(|group| group.cells).flatten().flatten();
    for range in cells.chain(layout.pairs().into_iter().map(|pair| pair.value)) {
        assert!(document.text.get(range).is_some());
    }
    form(&document);
    paperwork(&document.text);
    personal_data(&document.text);
    assert!(
        numbers::read(&original, numbers::uses_decimal_comma(&original)).is_none_or(f64::is_finite)
    );
    numbers::currencies(&original);
    let order = dates::DayOrder::of(&original);
    for format in [dates::Format::Date, dates::Format::DateTime, dates::Format::Time] {
        dates::iso_at(&original, 0..original.len(), format, order);
    }
    dates::agreement(&original, &original, 0..original.len(), order);
    negated(&as_statement(&original));
    question(&original);
    passages::split(&passages::tidy(&original));
}

/// Reads a text as an instruction, a label and a rule about itself.
fn question(text: &str) {
    use crate::english::{instructions, intents, relations};
    instructions::Asked::new(text);
    instructions::scale_ends(text);
    intents::without_disclaimers(text);
    intents::refuses(text, text);
    intents::Exclusion::of(text);
    relations::forbidden_by(text);
    if let Some(bound) = crate::bounds::Bound::of(text) {
        assert!(text.get(bound.range.clone()).is_some());
        bound.against(text, text);
    }
}

/// Boxes and entries have places in the text.
fn form(document: &Document) {
    let (text, all) = (&document.text, 0..document.text.len());
    for checkbox in crate::checkboxes::questions(text, all.clone()).iter().flat_map(|it| &it.boxes)
    {
        assert!(text.get(checkbox.place(text)).is_some());
    }
    for entry in crate::entries::runs(document, all.clone(), &[]).iter().flat_map(|it| &it.entries)
    {
        assert!(text.get(entry.key.start..entry.value.end).is_some());
    }
    crate::durations::iso_at(text, all);
    crate::english::answers::answer_in(text);
}

/// Reads a text as a bill: its labels, its parties and its addresses all lie within it.
fn paperwork(text: &str) {
    let labels = crate::labels::of_values(text, &patterns::values(text));
    for words in labels.into_iter().flat_map(|label| [label.before, label.after]).flatten() {
        crate::english::meanings(&text[words]);
    }
    let sides = Letterhead::sides(text);
    let addresses = crate::address_blocks::address_blocks(text).into_iter().map(|it| it.range);
    let parties = crate::parties::blocks(text, Some(sides)).into_iter().map(|it| it.range);
    let names = Letterhead::of(text, None, sides[0]).headings.into_iter().map(|it| it.range);
    assert!(addresses.chain(parties).chain(names).all(|range| text.get(range).is_some()));
}

/// Every range slices the text, whichever words a tagger takes for names.
fn personal_data(text: &str) {
    use crate::personal::{self, Class, Cues, Name};
    assert_eq!(personal::recased(text, |word| word.len() % 2 == 0).len(), text.len());
    personal::forms_asked_by(text, text);
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
    let classes = [Class::Person, Class::Person, Class::Place].into_iter().cycle();
    let name = |(word, class)| Name { range: crate::range_of(text, word), class };
    let names = personal::whole_names(text, words.zip(classes).map(name).collect());
    let found = personal::find(text, &Cues::new(text)).into_iter().map(|finding| finding.range);
    let names = names.into_iter().flat_map(|name| personal::name_parts(text, name.range)).flatten();
    for range in found.chain(names).chain(personal::street_addresses(text)) {
        assert!(!text[range].is_empty());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::Document;

    #[test]
    fn the_seeds_pass() {
        let seeds =
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/text"))
                .unwrap();
        assert!(
            seeds.map(|seed| super::text(&std::fs::read(seed.unwrap().path()).unwrap())).count()
                > 0
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn no_text_breaks_the_finders(
            text in "([0-9]{1,4}|[ ,.:()+*|\n'\"<@-]|é|İ|ß|中|–|Tom|VAN|card|pwd|name is|tel){0,50}",
        ) {
            super::personal_data(&Document::new(&text.as_str().into()).text);
        }

        #[test]
        fn no_jumble_of_their_parts_breaks_the_grammars(
            text in "([0-9]{1,4}|[-−.,:/'()+^ \n$€¢½³٣é万TeKm]|May|one|pm|USD| to |ft|Rs){0,14}",
        ) {
            super::text(text.as_bytes());
        }
    }
}
