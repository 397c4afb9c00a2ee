//! How far back a question asks to look: "in the last 6 hours", "it began 2 days ago".

use std::sync::LazyLock;

use jiff::SignedDuration;
use regex::Regex;

use crate::limits;

/// In English, French, German and Spanish. A number alone is no cue, since "a 2h timeout" names no period.
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?:^|\s) (?<lead> (?:last|past|il\ y\ a|letzten|vor|[uú]ltim[oa]s|hace) \s+ )?
        (?<count> [0-9]{1,4} ) \s* (?<last> derni[eè]re?s \s+ )?
        (?: (?<minutes> min(?:s|utes?|uten|utos)? ) | (?<hours> h(?:rs?|ours?|eures?|oras?)? | stunden? )
            | d(?:ays?|[ií]as?)? | jours? | tagen? )
        (?<ago> \s+ ago )? (?: [\s.,;:!?)] | $ )";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// Never less than the usual window, since a cause comes before its symptoms.
pub fn asked_for(question: &str) -> SignedDuration {
    let question = question.to_lowercase();
    let periods = PERIOD.captures_iter(&question).filter_map(|found| {
        ["lead", "last", "ago"].iter().find_map(|cue| found.name(cue))?;
        let unit = found.name("minutes").map(|_| 1).or(found.name("hours").map(|_| 60)).unwrap_or(24 * 60);
        let minutes = found["count"].parse::<i64>().ok()? * unit;
        // People round.
        Some(SignedDuration::from_mins(minutes + minutes / 4))
    });
    periods.fold(limits::DEFAULT_WINDOW, Ord::max).min(limits::LONGEST_WINDOW)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_a_period_that_is_asked_about_widens_the_window() {
        for (question, hours) in [
            ("any errors in the last 4 hours?", 5),
            ("It began 8h ago", 10),
            ("anything in the past 96 minutes", 2),
            ("et ces 4 dernières heures ?", 5),
            ("was war in den letzten 4 Tagen los", 120),
            ("empezó hace 4 horas", 5),
            ("in the last 9999 days", 90 * 24),
            ("it broke 5 min ago", 1),
            ("the job has a 12h timeout", 1),
            ("show the last 20 deploys", 1),
            ("is web-4d ago-go down?", 1),
        ] {
            assert_eq!(asked_for(question), SignedDuration::from_hours(hours), "{question}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_question_gets_a_window_within_the_limits(question in "(last |[0-9]{1,22}| ?[hd]| ago| |\\PC){0,12}") {
            prop_assert!((limits::DEFAULT_WINDOW..=limits::LONGEST_WINDOW).contains(&asked_for(&question)));
        }
    }
}
