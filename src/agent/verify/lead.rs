//! The words that lead up to a passage, which tell a quotation from advice, a denial or a turn of phrase.

use super::citations;
use crate::agent::wording::{is_listed, words};

const REPORTING: &str = "say says said saying show shows showed showing shown log logs logged logging report reports \
    reported reads prints printed states emits throws returns error errors message line event events output stderr \
    dit indique indiquent affiche affichent montre montrent écrit erreur ligne journal sagt zeigt meldet fehler dice muestra";
const ADVISING: &str = "set add use try change replace rename put make run validate test check verify confirm look search \
    grep watch expect raise lower increase ajouter ajoutez remplacer remplacez mettre mettez utiliser utilisez lancer \
    lancez valider validez vérifier vérifiez changer changez";
/// After one of these, a word such as "change" is a verb.
const BEFORE_A_VERB: &str = "to should can could must then and or please first just you faut puis et de";
const ADVICE_HEADINGS: &str = "next fix action actions mitigation correctif ensuite solution suggested";
const SUPPOSING: &str = "if would should unless whether si wenn";
const DENYING: &str = "no not any nor never neither without than instead isn wasn doesn didn pas ni aucun aucune sans kein keine nicht sin";
const AFTER_A_DENIAL: &str = "t a an d de of been sign trace show say log contain report mention see find";

/// The passage's sentence up to the passage, or the line that introduces its block, less code and citations.
pub struct Lead {
    words: Vec<String>,
    /// The first word of each clause.
    openers: Vec<String>,
    heading: Option<String>,
    ends_in_colon: bool,
}

impl Lead {
    pub fn of(before: &str) -> Self {
        let before = before.trim_end_matches([' ', '>', '-', '`']);
        let line = citations::without(before.trim_end().lines().next_back().unwrap_or_default());
        let ends_in_colon = line.trim_end_matches(['*', ' ']).ends_with(':');
        let line = if before.ends_with('\n') && !ends_in_colon { "" } else { &line };
        let prose = line.split('`').step_by(2).collect::<Vec<_>>().join(" ").replace("e.g.", "like");
        let sentence = prose.rsplit(". ").next().unwrap_or_default();
        let first = |text: &str| words(text).into_iter().next();
        let openers = sentence.split([',', ';', ':']).filter_map(first).collect();
        Self { words: words(sentence), openers, heading: first(&prose), ends_in_colon }
    }

    /// "The log says …".
    pub fn reports(&self) -> bool {
        self.ends_with(3, REPORTING)
    }

    pub fn introduces(&self) -> bool {
        self.ends_in_colon
    }

    /// "You asked …", "I said …".
    pub fn recalls(&self) -> bool {
        let has = |list| self.ends_with(usize::MAX, list);
        has("i you your my we je j tu vous ich du sie")
            && has("said asked wrote mentioned told quoted pasted question answer dit demandé écrit gesagt gefragt")
    }

    /// "A classic …".
    pub fn coins_a_phrase(&self) -> bool {
        self.ends_with(1, "a an classic typical called usual un une ein eine")
    }

    /// "Set it to …", "there is no …" and "it would say …" do not claim that the evidence holds it.
    pub fn claims_nothing(&self) -> bool {
        let mut backwards = self.words.iter().rev().skip_while(|word| is_listed(AFTER_A_DENIAL, word));
        let denies = !self.ends_in_colon && backwards.next().is_some_and(|word| is_listed(DENYING, word));
        let verbs =
            self.words.iter().zip(self.words.iter().skip(1)).filter(|(first, _)| is_listed(BEFORE_A_VERB, first));
        let advises = verbs.map(|(_, verb)| verb).chain(&self.openers).any(|word| is_listed(ADVISING, word))
            || self.heading.as_ref().is_some_and(|word| is_listed(ADVICE_HEADINGS, word))
            || self.ends_with(1, "like");
        denies || self.ends_with(6, SUPPOSING) || (advises && !self.ends_with(1, REPORTING))
    }

    fn ends_with(&self, within: usize, list: &str) -> bool {
        self.words.iter().rev().take(within).any(|word| is_listed(list, word))
    }
}

/// "… error", "… message".
pub fn is_named_as_output(after: &str) -> bool {
    after.split_whitespace().take(1).flat_map(words).any(|word| is_listed(REPORTING, &word))
}
