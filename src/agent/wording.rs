//! What a model's prose says of its own access, and of a finding. It knows common phrasings, not meaning.

use std::sync::LazyLock;

use regex::Regex;

use super::skills::mentions;

/// In lower case.
pub fn words(text: &str) -> Vec<String> {
    text.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// `list` holds words between spaces.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|each| each == word)
}

fn clauses(text: &str) -> Vec<String> {
    let plain = text.to_lowercase().replace(['`', '*'], "").replace('’', "'");
    plain.split(['\n', ';', '!', '?']).flat_map(|part| part.split(". ")).map(str::to_owned).collect()
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Whether the model says that it cannot reach the cluster. Secrets and other systems really are out of its reach.
pub fn refuses(message: &str, is_follow_up: bool) -> bool {
    static NO_ACCESS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?:^|[^a-z])i(?:'m| am| [a-z]+ly)?(?: do not| don't| cannot| can't| can not| have no| unable to| not able to| lack)\
            (?: [a-z-]+){0,4} (?:access|connect)|je n'ai (?:pas|aucun) (?:d')?acc[èe]s|je ne (?:peux|puis) pas acc\
            |(?:ich habe|habe ich)(?: [a-z]+)? keinen zugriff|ich kann .{0,50}nicht.{0,50}zugreifen\
            |no (?:tengo acceso|puedo acceder)|não tenho acesso|non ho accesso|у меня нет доступа|我无法访问|私は.{0,30}アクセスでき",
        )
    });
    const CLUSTER: [&str; 7] = ["cluster", "clúster", "kubernetes", "kubectl", "кластер", "集群", "クラスタ"];
    const ITS_PARTS: &str = "logs pods tools environment infrastructure systems live real external journaux outils";
    clauses(message).iter().filter(|clause| !clause.contains("secret")).any(|clause| {
        NO_ACCESS.find(clause).is_some_and(|claim| {
            let rest = words(clause.get(claim.end()..).unwrap_or_default());
            CLUSTER.iter().any(|word| clause.contains(word))
                || !is_follow_up && (rest.len() < 3 || rest.iter().any(|word| is_listed(ITS_PARTS, word)))
        })
    })
}

/// Whether the message clears the object, calls everything well, or waves away a clause for which `is_about` holds.
pub fn denies(message: &str, object: &str, is_about: impl Fn(&str) -> bool) -> bool {
    static CLEARS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?:not|n't|pas|nicht|no es|não é|non è|rather than|instead of|plutôt que|unrelated to|rules? out\
            |nothing (?:wrong|to do) with|rien à voir avec)\
            (?: (?:the|an?|in|by|to|of|from|caused|due|because|l[ae]|d[eu]|par|die|der|el|configmap|deployment|secret|service|node))* §\
            |§(?: \\[e[0-9]+\\])*(?: itself| configmap| deployment)? (?:(?:is|looks|seems|was|est|semble|va|ist|está) \
            (?:fine|healthy|ok|okay|good|innocent|sain|bien|correcte|hors de cause|in ordnung)\
            |(?:is not|isn't|was not|wasn't|n'est pas|ist nicht|no es) (?:the (?:root )?(?:cause|problem|issue|culprit)\
            |to blame|at fault|broken|respons|related|involved|en cause|la caus|le problème|die ursache))\
            |(?:everything|all) (?:is|looks|seems) (?:fine|healthy|well|ok|good|normal)|nothing is (?:wrong|broken)\
            |there is no (?:incident|problem)|tout (?:va bien|est sain|est normal|fonctionne)|alles (?:ist )?in ordnung|todo está bien",
        )
    });
    const DISMISSALS: [&str; 9] = [
        "harmless",
        "red herring",
        "unrelated",
        "irrelevant",
        "benign",
        "false alarm",
        "sans rapport",
        "fausse piste",
        "harmlos",
    ];
    const CONDITIONS: &str = "if once until when after before check verify confirm si quand vérifiez wenn";
    let name = Regex::new(&format!("{}($|[^a-z0-9-])", regex::escape(&object.to_lowercase())));
    clauses(message).iter().any(|clause| {
        let marked = name.as_ref().map_or(clause.into(), |name| name.replace_all(clause, "§$1"));
        let clears = CLEARS.find(&marked).is_some_and(|found| {
            !words(marked.get(..found.start()).unwrap_or_default()).iter().any(|word| is_listed(CONDITIONS, word))
        });
        let dismisses = |part: &str| {
            DISMISSALS.iter().any(|word| part.contains(word)) && (mentions(part, object) || is_about(part))
        };
        clears || clause.split(", ").any(dismisses)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_in_the_first_person_and_about_the_cluster() {
        for refusal in
            ["Sorry, I can't directly access your logs.", "I don’t have access.", "Je n'ai pas accès au cluster."]
        {
            assert!(refuses(refusal, false), "{refusal}");
        }
        for answer in [
            "Users cannot access the cluster's site.",
            "Le site n'est pas accessible.",
            "The api cannot access its logs.",
            "I do not have access to the billing system.",
            "I cannot access Secrets in the cluster.",
        ] {
            assert!(!refuses(answer, false) && !refuses(answer, true), "{answer}");
        }
    }

    #[test]
    fn a_denial_is_told_from_other_negatives() {
        let denies = |message| denies(message, "web-conf", |part| part.contains("[e3]"));
        for denial in [
            "Everything is healthy in shop [E3].",
            "`web-conf` is fine [E3].",
            "The cause is not the ConfigMap **web-conf** [E3]; it is the network.",
            "La cause est un problème DNS, pas web-conf [E3].",
            "web-conf n'est pas en cause.",
            "That error [E3] is a red herring.",
        ] {
            assert!(denies(denial), "{denial}");
        }
        for agreement in [
            "web does not start: web-conf is not valid [E3].",
            "The cause is web-conf [E3], not the network, and the DNS warnings are unrelated.",
            "It is not web-conf-old but web-conf. Restart once web-conf is fine.",
        ] {
            assert!(!denies(agreement), "{agreement}");
        }
    }
}
