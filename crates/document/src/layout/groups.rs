//! Finds the lines that repeat one shape.

use std::collections::HashSet;
use std::ops::Range;

use super::group::{Cells, Group};
use super::{BULLET, Layout, cells, purchases, roles, split_key, without_bullet};
use crate::english::columns::{Summary, role_of, summary_named};
use crate::grid::is_figure;
use crate::text::Table;

const MAX_CAPTION_WORDS: usize = 8;

impl<'text> Layout<'text> {
    /// In the order of the text. A line may be in several.
    pub fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for table in &self.document.tables {
            let group = self.table(table);
            let is_before =
                |it: &&mut Group| table.is_on_new_page && it.is_headed_like(&group, self.text);
            // The head of a page may hold a small table of its own.
            match groups.iter_mut().rev().take(3).find(is_before) {
                Some(before) => before.append(group),
                None => groups.push(group),
            }
        }
        let is_apart = |a: &&str, b: &&str| {
            let [a_part, b_part] = [a, b].map(|line| self.document.part_at(self.at(line).start));
            self.is_in_table(a) || self.is_in_table(b) || a_part != b_part
        };
        let stretches = self.lines.chunk_by(|a, b| !is_apart(a, b));
        for lines in stretches.filter(|lines| !self.is_in_table(lines[0])) {
            groups.extend(purchases::groups(self.text, lines));
            groups.extend(self.records(lines));
            groups.extend(self.runs(lines));
        }
        groups.iter_mut().for_each(|group| roles::find_by_arithmetic(group, self.text));
        groups.sort_by_key(|group| group.rows[0].start);
        groups
    }

    fn cells_at(&self, row: &Range<usize>) -> Cells {
        cells(&self.text[row.clone()]).iter().map(|it| self.document.trim(self.at(it))).collect()
    }

    fn table(&self, table: &Table) -> Group {
        let above = self.text[..table.header.start].trim_end().rsplit('\n').next();
        let is_caption =
            |line: &&str| cells(line).len() == 1 && line.split(' ').count() <= MAX_CAPTION_WORDS;
        Group {
            title: table.header.clone(),
            caption: above.filter(is_caption).map_or(0..0, |line| self.at(line)),
            rows: table.rows.clone(),
            cells: table.rows.iter().map(|row| self.cells_at(row)).collect(),
            roles: cells(&self.text[table.header.clone()]).into_iter().map(role_of).collect(),
            is_table: true,
            is_list: false,
            misfit_count: table.misfit_count,
        }
    }

    /// Blocks of "key: value" lines that each start with the same key.
    fn records(&self, lines: &[&'text str]) -> Vec<Group> {
        let key = |line: &'text str| {
            let (key, _) = split_key(line).filter(|(_, value)| !value.is_empty())?;
            Some(key.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' '))
        };
        let mut groups = Vec::new();
        // A record may have a heading, or a line that goes on from its last value.
        let is_near = |a: &&'text str, b: &&'text str| {
            key(a).is_some() || key(b).is_some() || a.is_empty() != b.is_empty()
        };
        for run in lines.chunk_by(is_near) {
            let keys: Vec<Option<&str>> = run.iter().map(|line| key(line)).collect();
            let mut seen = HashSet::new();
            let Some(first) = keys.iter().flatten().find(|key| !seen.insert(**key)) else {
                continue;
            };
            let starts: Vec<usize> = (0..run.len()).filter(|at| keys[*at] == Some(first)).collect();
            let own_keys: HashSet<_> = keys[starts[0]..starts[1]].iter().flatten().collect();
            let record = |start: &usize| {
                let rest = (start + 1..run.len())
                    .take_while(|at| keys[*at].is_some_and(|key| key != *first));
                let last = rest
                    .filter(|at| {
                        keys[*at].is_some_and(|key| {
                            own_keys.contains(&key) || summary_named(key).is_none()
                        })
                    })
                    .last();
                self.at(without_bullet(run[*start])).start..self.at(run[last.unwrap_or(*start)]).end
            };
            if own_keys.len() > 1 {
                let heading = run[..starts[0]].iter().rfind(|line| !line.is_empty());
                let title = heading.map_or(0..0, |line| self.at(line));
                let rows = starts.iter().map(record).collect();
                groups.push(Group { title, rows, is_list: true, ..Group::default() });
            }
        }
        groups
    }

    /// Lines of one shape have as many cells, and all have a bullet or a number, or none has.
    fn runs(&self, lines: &[&'text str]) -> Vec<Group> {
        let is_sum = |line: &str| matches!(&cells(line)[..], [label, _, ..] if summary_named(label) == Some(Summary::Sum));
        let shape =
            |line: &str| (cells(line).len(), BULLET.is_match(line), line.is_empty(), is_sum(line));
        let kinds = |line: &'text str| {
            (BULLET.is_match(line), cells(line).into_iter().map(is_figure).collect::<Vec<_>>())
        };
        let mut groups: Vec<Group> = Vec::new();
        let mut previous: Option<&str> = None;
        for run in lines.chunk_by(|a, b| shape(a) == shape(b)).filter(|run| !run[0].is_empty()) {
            let (title, lines) = match run {
                [first, rest @ ..]
                    if !rest.is_empty() && !BULLET.is_match(first) && is_heading(first) =>
                {
                    (Some(*first), rest)
                }
                lines => (previous, lines),
            };
            let (is_list, figures) = kinds(lines[0]);
            let rows: Vec<_> = lines.iter().map(|line| self.at(without_bullet(line))).collect();
            let cells = rows.iter().filter(|_| figures.len() > 1).map(|row| self.cells_at(row));
            let group = Group {
                title: title.map_or(0..0, |title| self.at(title)),
                cells: cells.collect(),
                roles: vec![None; figures.len()],
                rows,
                is_list,
                ..Group::default()
            };
            // Only a blank line parts it from a run of its own shape.
            let goes_on = previous
                .is_some_and(|it| kinds(it) == (is_list, figures.clone()) && !is_sum(it))
                && !is_sum(lines[0])
                && lines.len() == run.len()
                && (is_list || (figures.len() > 1 && figures.contains(&true)));
            match groups.last_mut().filter(|_| goes_on) {
                Some(before) => before.append(group),
                None => groups.push(group),
            }
            previous = run.last().copied();
        }
        groups
            .iter_mut()
            .filter(|group| group.rows.len() < 2)
            .for_each(|group| group.cells.clear());
        groups
    }
}

fn is_heading(line: &str) -> bool {
    line.ends_with(':') || (cells(line).len() == 1 && super::pairs::is_label(line))
}
