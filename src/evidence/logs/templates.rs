//! Groups records into a bounded number of templates.
//!
//! Records with the same masked words share a template. Unlike Drain, similar ones are not merged on sight, because
//! one word can be the whole meaning: a place becomes a variable only once many different words have stood in it, and
//! never where a host, a code or a word of outcome stands.

use foldhash::{HashMap, HashSet};

use super::LogTemplate;
use super::reading::{self, Reading, Record};
use super::tally::{Sample, Tally};
use super::words::mix;
use crate::evidence::Redactor;
use crate::limits::{LOG_TEMPLATES, LOG_VARIANTS};

/// Matches any word.
const ANY: u64 = u64::MAX;
const MOST_SHORTCUTS: usize = 8 * LOG_TEMPLATES;
/// Among how many of the newest templates the variants of a message are sought.
const MOST_COMPARED: usize = 4 * LOG_VARIANTS;

#[derive(Default)]
pub struct Templates {
    by_shape: HashMap<u64, Tally>,
    /// Templates that agree in severity, length, hosts and codes, oldest first. Those of one outcome can merge.
    families: HashMap<u64, Vec<Template>>,
    /// From a record's shape to that of its template, where a variable or a secret makes them differ.
    shortcuts: HashMap<u64, u64>,
    counts: [usize; 4],
    /// The outcomes and opening words that some template has.
    familiar: HashSet<u64>,
    /// Shapes that found no room lately.
    turned_away: HashSet<u64>,
}

struct Template {
    shape: u64,
    outcome: u64,
    words: Box<[u64]>,
    has_variables: bool,
}

/// The template that took a record.
#[derive(Clone, Copy)]
pub struct Placed {
    pub shape: u64,
    pub is_new: bool,
}

impl Templates {
    /// `None` if there is no room for the record.
    pub fn add(&mut self, record: Record, reading: &mut Reading, redactor: &Redactor) -> Option<Placed> {
        let written = reading.shape();
        let shape = *self.shortcuts.get(&written).unwrap_or(&written);
        if let Some(tally) = self.by_shape.get_mut(&shape) {
            tally.add(record);
            return Some(Placed { shape, is_new: false });
        }
        let mut known = self.matching(written, reading);
        if known.is_none() {
            if !self.has_room(written, reading) {
                return None;
            }
            // A shape must not depend on a secret, which it would help to guess.
            if let std::borrow::Cow::Owned(masked) = redactor.mask(record.text) {
                reading.read(&masked, record.at);
                reading.severity = record.severity;
                known = self.matching(reading.shape(), reading);
            }
        }
        let shape = known.unwrap_or_else(|| self.create(record, reading, redactor));
        if self.shortcuts.len() >= MOST_SHORTCUTS {
            self.shortcuts.clear();
        }
        if shape != written {
            self.shortcuts.insert(written, shape);
        }
        self.by_shape.get_mut(&shape)?.add(record);
        Some(Placed { shape, is_new: known.is_none() })
    }

    /// Shows a template a record that is leaving the tail.
    pub fn offer(&mut self, placed: Option<Placed>, sample: &Sample, redactor: &Redactor) {
        if let Some(tally) = placed.and_then(|placed| self.by_shape.get_mut(&placed.shape)) {
            tally.keep_if_last(sample, redactor);
        }
    }

    pub fn finish(self, redactor: &Redactor) -> Vec<LogTemplate> {
        let mut templates: Vec<_> =
            self.by_shape.into_iter().map(|(shape, tally)| tally.finish(shape, redactor)).collect();
        templates.sort_unstable_by_key(|template| template.first.index);
        templates
    }

    /// The newest first.
    fn family(&self, reading: &Reading) -> impl Iterator<Item = &Template> + use<'_> {
        self.families.get(&family(reading)).map_or(&[][..], Vec::as_slice).iter().rev()
    }

    fn matching(&self, shape: u64, reading: &mut Reading) -> Option<u64> {
        if self.by_shape.contains_key(&shape) {
            return Some(shape);
        }
        let mut general = self.family(reading).filter(|template| template.has_variables);
        // The outcome is the costly part, so it is compared last.
        let found =
            general.find(|each| covers(&each.words, &reading.words.hashes) && each.outcome == reading.outcome());
        found.map(|template| template.shape)
    }

    /// Each severity has its own room, so that no flood of lesser records crowds out a graver one. As it fills, only
    /// messages that recur or open in a new way get in, and at last only those with a new outcome.
    fn has_room(&mut self, shape: u64, reading: &mut Reading) -> bool {
        let count = self.counts[reading.severity as usize];
        if count < LOG_TEMPLATES * 2 / 3 || count < LOG_TEMPLATES && !self.familiar.contains(&reading.outcome()) {
            return true;
        }
        if self.turned_away.len() >= LOG_TEMPLATES {
            self.turned_away.clear();
        }
        let recurs = !self.turned_away.insert(shape);
        count < LOG_TEMPLATES * 3 / 4 && !self.familiar.contains(&opening(reading))
            || count < LOG_TEMPLATES * 5 / 6 && recurs
    }

    /// Makes a template for the record, and merges into it those that it shows to be variants.
    fn create(&mut self, record: Record, reading: &mut Reading, redactor: &Redactor) -> u64 {
        let outcome = reading.outcome();
        let variables = self.variables(outcome, reading);
        let has_variables = variables != 0;
        let places = reading.words.hashes.iter().enumerate();
        let words: Box<[u64]> =
            places.map(|(place, word)| if variables >> place & 1 == 1 { ANY } else { *word }).collect();
        let pinned = reading.words.pinned;
        let pinned = if has_variables { mix(mix(outcome, pinned), words.len() as u64) } else { pinned };
        let shape = reading::shape(reading.severity, pinned, &words);
        let mut tally = Tally::starting_with(record, redactor);
        let count = &mut self.counts[reading.severity as usize];
        let family = self.families.entry(family(reading)).or_default();
        let is_variant = |each: &mut Template| has_variables && each.outcome == outcome && covers(&words, &each.words);
        for variant in family.extract_if(.., is_variant).filter_map(|variant| self.by_shape.remove(&variant.shape)) {
            tally.absorb(variant);
            *count -= 1;
        }
        family.push(Template { shape, outcome, words, has_variables });
        *count += 1;
        self.familiar.extend([outcome, opening(reading)]);
        self.by_shape.insert(shape, tally);
        shape
    }

    /// One bit for each place in which the words differ from enough templates that are otherwise the same.
    fn variables(&self, outcome: u64, reading: &Reading) -> u64 {
        let words = &reading.words.hashes;
        let difference = |template: &Template| {
            let places = template.words.iter().zip(words).enumerate();
            places.fold(0_u64, |bits, (place, (known, word))| bits | u64::from(known != word) << place)
        };
        let compared = self.family(reading).filter(|template| template.outcome == outcome).take(MOST_COMPARED);
        let mut differences: Vec<u64> =
            compared.map(difference).filter(|bits| bits.count_ones() as usize <= words.len() / 2).collect();
        differences.sort_unstable();
        let common = differences.chunk_by(u64::eq).find(|same| same.len() + 1 >= LOG_VARIANTS);
        common.and_then(<[u64]>::first).copied().unwrap_or(0)
    }
}

fn family(reading: &Reading) -> u64 {
    [reading.words.pinned, reading.words.hashes.len() as u64].into_iter().fold(mix(0, reading.severity as u64), mix)
}

fn opening(reading: &Reading) -> u64 {
    reading.words.hashes.iter().copied().take(2).fold(!(reading.severity as u64), mix)
}

fn covers(template: &[u64], words: &[u64]) -> bool {
    template.iter().zip(words).all(|(known, word)| known == word || *known == ANY)
}
