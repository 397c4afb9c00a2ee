//! Recognises the follow-ups that code can answer by itself. Anything in doubt gets the diagnosis.

use crate::evidence::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Diagnosis,
    Logs,
    Changes,
    Postmortem,
    /// "Is it fixed?"
    Progress,
}

// English, French, German, Spanish, Portuguese, Italian, Dutch and Russian, in lower case.
const LOGS: &str = "log logs logging journal journaux protokoll protokolle registro registros bitácora логи лог логов";
const CHANGES: &str = "changed change changes deploy deploys deployed deployments rollouts releases released diff \
    changé changement changements déployé déploiement déploiements modifié geändert änderungen deployt \
    cambió cambio cambios cambiado despliegues mudou mudanças alterações cambiato modifiche veranderd gewijzigd \
    wijzigingen изменилось изменения";
const PROGRESS: &str = "fixed resolved solved recovered better still now again recheck réglé regle résolu resolu corrigé \
    corrige réparé mieux toujours maintenant behoben gelöst besser noch jetzt arreglado resuelto solucionado sigue ahora \
    resolvido corrigido agora risolto ancora adesso opgelost исправлено починилось решено сейчас";
/// Of [`PROGRESS`], the words that ask it whatever else the question says.
const FIXED: &str = "fixed resolved solved recovered réglé résolu resolu corrigé réparé behoben gelöst arreglado resuelto \
    solucionado resolvido corrigido risolto opgelost исправлено починилось решено";
/// Words that ask, point or are polite, and say nothing of a symptom.
const FILLER: &str = "a about an and any anything are at back can check could did display do does for from get give has have \
    i in is it its last latest lines list look me namespace of ok okay on pls please pod pods print pull recent recently s \
    say see send show some tail thanks that the there things this today up us was we were what whats which who you good \
    deployment service container previous \
    affiche c ce ça d dans de dernier derniers dernières des donne du en est et il l la le les moi montre peux plaît qu que \
    quel quels qui quoi récemment récents stp svp t te tu voir y bon \
    bitte das dem den der die es gib hat im ist letzten mir sich und vom von was wurde zeig zeige zuletzt \
    dame del el está ha las los muestra muéstrame muestrame por favor qué se últimos ya y \
    as do e foi mostra mostre no o os è che cosa di gli mostrami het laat van wat zien er \
    в и покажи последние что это";
const WHY: &str =
    "why how when cause pourquoi comment warum wieso wie porqué porque cómo perché waarom почему 为什么 なぜ";
const REFUSALS: &str = "no not without skip don dont sans pas kein keinen ohne sin sem senza geen без";
/// Scripts without spaces between words.
const PHRASES: [(Intent, &[&str]); 3] = [
    (Intent::Logs, &["日志", "日誌", "ログ", "로그"]),
    (Intent::Changes, &["变更", "改了什么", "変更", "변경"]),
    (Intent::Progress, &["修好", "恢复", "解决了", "直った", "直りました", "復旧", "해결"]),
];

impl Intent {
    /// A request for logs or changes holds little else, so "it restarts and its logs look clean" is not one.
    pub fn of(text: &str, scope: &Scope, is_follow_up: bool) -> Self {
        let text = text.to_lowercase().replace("post-mortem", "postmortem").replace("post mortem", "postmortem");
        let is_name = |word: &str| {
            scope.namespaces.iter().any(|name| **name == *word)
                || scope
                    .subjects
                    .iter()
                    .any(|subject| subject.name == word || word.starts_with(&format!("{}-", subject.name)))
        };
        let words: Vec<&str> = text
            .split(|each: char| !each.is_alphanumeric() && each != '-')
            .filter(|word| !is_name(word))
            .flat_map(|word| word.split('-'))
            .filter(|word| !word.chars().all(|each| each.is_ascii_digit()))
            .collect();
        let has = |list: &str| words.iter().any(|word| is_in(list, word));
        let strangers = |topic: &str| words.iter().filter(|word| !is_in(topic, word) && !is_in(FILLER, word)).count();

        if let Some(at) = words.iter().position(|word| is_in("postmortem postmortems постмортем", word)) {
            let is_refused = words.iter().take(at).rev().take(3).any(|word| is_in(REFUSALS, word));
            return if is_refused { Self::Diagnosis } else { Self::Postmortem };
        } else if ["复盘", "ポストモーテム", "incident report"].iter().any(|phrase| text.contains(phrase)) {
            return Self::Postmortem;
        } else if has(WHY)
            || text.contains("por qué")
            || WHY.split(' ').any(|word| !word.is_ascii() && text.contains(word))
        {
            return Self::Diagnosis;
        }
        let is_brief =
            text.chars().filter(|each| !each.is_ascii()).count() <= 9 && words.iter().all(|word| !word.is_ascii());
        let phrased =
            PHRASES.iter().find(|(_, phrases)| is_brief && phrases.iter().any(|phrase| text.contains(phrase)));
        match phrased {
            Some((Self::Progress, _)) if !is_follow_up => Self::Diagnosis,
            Some((intent, _)) => *intent,
            None if has(LOGS) && strangers(LOGS) == 0 => Self::Logs,
            None if has(CHANGES) && strangers(CHANGES) == 0 => Self::Changes,
            None if is_follow_up && (has(FIXED) || has(PROGRESS) && strangers(PROGRESS) <= 1) => Self::Progress,
            None => Self::Diagnosis,
        }
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|each| each == word)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::evidence::{Cluster, Kind, ObjectRef, Window};

    #[track_caller]
    fn check(expected: Intent, is_follow_up: bool, questions: &[&str]) {
        let cluster = Cluster::unnamed();
        let subject =
            ObjectRef { cluster: cluster.clone(), kind: Kind::Deployment, namespace: None, name: "cart-api".into() };
        let window = Window { start: Timestamp::UNIX_EPOCH, end: Timestamp::UNIX_EPOCH };
        let scope = Scope {
            cluster,
            namespaces: vec!["shop".parse().unwrap()],
            subjects: vec![subject],
            unknown: None,
            window,
            alert: None,
        };
        for question in questions {
            assert_eq!(Intent::of(question, &scope, is_follow_up), expected, "{question}");
        }
    }

    #[test]
    fn plain_requests_are_recognised() {
        let logs = [
            "logs",
            "Show me the last 50 log lines of cart-api-5d8f7-x2x9q in shop, please",
            "Montre-moi les logs de cart-api",
            "Zeig mir die Logs von cart-api",
            "muéstrame los registros de cart-api",
            "покажи логи cart-api",
            "看一下 cart-api 的日志",
        ];
        check(Intent::Logs, false, &logs);
        check(
            Intent::Changes,
            false,
            &[
                "what changed?",
                "Any recent deploys in shop?",
                "Qu'est-ce qui a changé ?",
                "Was hat sich geändert?",
                "¿Qué cambió?",
            ],
        );
        check(Intent::Postmortem, true, &["write the post-mortem", "Rédige le post mortem stp", "Postmortem?"]);
        check(
            Intent::Progress,
            true,
            &[
                "is it fixed?",
                "I rolled back the deploy, is it fixed now?",
                "and now?",
                "still crashing?",
                "C'est réglé ?",
                "Ist es behoben?",
                "修好了吗",
            ],
        );
    }

    #[test]
    fn an_incident_question_that_holds_such_a_word_gets_the_diagnosis() {
        let questions = [
            "cart-api restarts and its logs look clean",
            "cart-api crashes, logs?",
            "errors in the logs of cart-api",
            "cart-api is down since the deploy",
            "the deploy is stuck",
            "cart-api redémarre et les logs sont vides",
            "why did it change?",
            "what is wrong? no postmortem",
            "the log-shipper is down",
            "为什么没有日志",
        ];
        check(Intent::Diagnosis, false, &questions);
        check(Intent::Diagnosis, true, &questions);
        check(Intent::Diagnosis, false, &["is it fixed?", "is shop ok now?"]);
    }
}
