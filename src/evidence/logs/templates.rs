//! Groups records into a bounded number of templates.
//!
//! Records with the same masked words share a template. Unlike Drain, similar ones are not merged on sight, because
//! one word can be the whole meaning: a place becomes a variable only once many different words have stood in it, and
//! never where a host, a code or a word of outcome stands.

use std::collections::hash_map::Entry;

use fnv::{FnvHashMap, FnvHashSet};
use jiff::Timestamp;

use super::reading::{self, Reading};
use super::tally::Tally;
use super::words::{hash, mix};
use super::{LogTemplate, wording};
use crate::evidence::Redactor;
use crate::limits::{LOG_TEMPLATES, LOG_VARIANTS};

/// Matches any word.
const ANY: u64 = u64::MAX;
const MOST_SHORTCUTS: usize = 8 * LOG_TEMPLATES;
/// How many of a family's templates a new message is compared with.
const MOST_COMPARED: usize = 4 * LOG_VARIANTS;

#[derive(Default)]
pub struct Templates {
    by_shape: FnvHashMap<u64, Template>,
    /// The shapes of templates that could merge: they agree in severity, length, hosts, codes and outcome.
    families: FnvHashMap<u64, Vec<u64>>,
    /// From a record's shape to that of its template, where a variable or a secret makes them differ.
    shortcuts: FnvHashMap<u64, u64>,
    counts: [usize; 4],
    /// The outcomes and opening words that some template has.
    familiar: FnvHashSet<u64>,
    /// Shapes that found no room lately.
    turned_away: FnvHashSet<u64>,
}

struct Template {
    words: Vec<u64>,
    tally: Tally,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placed {
    InKnown,
    InNew,
    Nowhere,
}

/// A record as written, in its place in the stream.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub index: u64,
    pub at: Option<Timestamp>,
    pub text: &'a str,
}

/// Hashes of what a message has in common with others.
struct Traits {
    family: u64,
    outcome: u64,
    opening: u64,
}

impl Templates {
    pub fn add(&mut self, record: Record, reading: &mut Reading, redactor: &Redactor) -> Placed {
        let written = reading.shape();
        if self.count(written, record, redactor) {
            return Placed::InKnown;
        }
        let mut traits = Traits::of(reading);
        let mut known = self.matching(&traits, reading);
        if known.is_none() {
            if !self.has_room(&traits, reading) {
                return Placed::Nowhere;
            }
            // A shape must not depend on a secret, which it would help to guess.
            if let std::borrow::Cow::Owned(masked) = redactor.mask(record.text) {
                let severity = reading.severity;
                reading.read(&masked, record.at);
                reading.severity = severity;
                traits = Traits::of(reading);
                known = self.matching(&traits, reading);
            }
        }
        let shape = known.unwrap_or_else(|| self.create(&traits, record, reading, redactor));
        if self.shortcuts.len() >= MOST_SHORTCUTS {
            self.shortcuts.clear();
        }
        if shape != written {
            self.shortcuts.insert(written, shape);
        }
        self.count(shape, record, redactor);
        if known.is_some() { Placed::InKnown } else { Placed::InNew }
    }

    pub fn finish(self, redactor: &Redactor) -> Vec<LogTemplate> {
        let mut templates: Vec<_> =
            self.by_shape.into_iter().map(|(shape, each)| each.tally.finish(shape, redactor)).collect();
        templates.sort_by_key(|template| template.first.index);
        templates
    }

    fn count(&mut self, shape: u64, record: Record, redactor: &Redactor) -> bool {
        let shape = self.shortcuts.get(&shape).unwrap_or(&shape);
        self.by_shape.get_mut(shape).map(|template| template.tally.add(record, redactor)).is_some()
    }

    /// The newest first.
    fn family(&self, traits: &Traits) -> impl Iterator<Item = (u64, &Template)> {
        let shapes = self.families.get(&traits.family).into_iter().flatten().rev();
        shapes.filter_map(|shape| Some((*shape, self.by_shape.get(shape)?)))
    }

    fn matching(&self, traits: &Traits, reading: &Reading) -> Option<u64> {
        let shape = reading.shape();
        let mut family = self.family(traits).take(MOST_COMPARED);
        (self.by_shape.contains_key(&shape).then_some(shape)).or_else(|| {
            family.find(|(_, template)| covers(&template.words, &reading.words.hashes)).map(|(shape, _)| shape)
        })
    }

    /// Each severity has its own room, so that no flood of lesser records crowds out a graver one. As it fills, only
    /// messages that recur or open in a new way get in, and at last only those with a new outcome.
    fn has_room(&mut self, traits: &Traits, reading: &Reading) -> bool {
        let count = self.counts[reading.severity as usize];
        if count < LOG_TEMPLATES * 2 / 3 || count < LOG_TEMPLATES && !self.familiar.contains(&traits.outcome) {
            return true;
        }
        if self.turned_away.len() >= LOG_TEMPLATES {
            self.turned_away.clear();
        }
        let recurs = !self.turned_away.insert(reading.shape());
        count < LOG_TEMPLATES * 3 / 4 && !self.familiar.contains(&traits.opening)
            || count < LOG_TEMPLATES * 5 / 6 && recurs
    }

    /// Makes a template for the record, and merges into it those that it shows to be variants.
    fn create(&mut self, traits: &Traits, record: Record, reading: &Reading, redactor: &Redactor) -> u64 {
        let variables = self.variables(traits, &reading.words.hashes);
        let places = reading.words.hashes.iter().enumerate();
        let words: Vec<u64> =
            places.map(|(place, word)| if variables >> place & 1 == 1 { ANY } else { *word }).collect();
        let pinned = if variables == 0 { reading.words.pinned } else { traits.family };
        let shape = reading::shape(reading.severity, pinned, &words);
        let mut tally = Tally::starting_with(record, reading.severity, redactor);
        let count = &mut self.counts[reading.severity as usize];
        let family = self.families.entry(traits.family).or_default();
        family.retain(|member| match self.by_shape.entry(*member) {
            Entry::Occupied(variant) if variables != 0 && covers(&words, &variant.get().words) => {
                tally.absorb(variant.remove().tally);
                *count -= 1;
                false
            }
            _ => true,
        });
        family.push(shape);
        *count += 1;
        self.familiar.extend([traits.outcome, traits.opening]);
        self.by_shape.insert(shape, Template { words, tally });
        shape
    }

    /// One bit for each place in which the words differ from enough templates that are otherwise the same.
    fn variables(&self, traits: &Traits, words: &[u64]) -> u64 {
        let difference = |(_, template): (u64, &Template)| {
            let places = template.words.iter().zip(words).enumerate();
            places.fold(0_u64, |bits, (place, (known, word))| bits | u64::from(known != word) << place)
        };
        let differences = self.family(traits).take(MOST_COMPARED).map(difference);
        let mut differences: Vec<u64> =
            differences.filter(|bits| bits.count_ones() as usize <= words.len() / 2).collect();
        differences.sort_unstable();
        let common = differences.chunk_by(u64::eq).find(|same| same.len() + 1 >= LOG_VARIANTS);
        common.and_then(<[u64]>::first).copied().unwrap_or(0)
    }
}

impl Traits {
    fn of(reading: &Reading) -> Self {
        let severity = reading.severity as u64;
        let outcome = wording::outcomes(&reading.gist).map(hash).fold(severity, mix);
        let words = &reading.words;
        Self {
            family: mix(mix(outcome, words.pinned), words.hashes.len() as u64),
            outcome,
            opening: words.hashes.iter().copied().take(2).fold(!severity, mix),
        }
    }
}

fn covers(template: &[u64], words: &[u64]) -> bool {
    template.iter().zip(words).all(|(known, word)| known == word || *known == ANY)
}
