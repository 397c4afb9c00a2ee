//! The few words that scope needs to know. A name that exists is found in any language without them.

pub struct Words(&'static str);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.split(' ').any(|each| each == word)
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.0.split(' ')
    }
}

pub const NAMESPACE: Words = Words("namespace namespaces ns namensraum naamruimte");
/// These are found inside a run of letters, because they take endings or are written without spaces.
pub const NAMESPACE_IN_OTHER_SCRIPTS: Words =
    Words("命名空间 命名空間 名前空間 ネームスペース 네임스페이스 неймспейс нэймспейс เนมสเปซ");

pub const IN: Words = Words("in inside within dans sur en im em na no nel nella su w i в у");
pub const AND: Words = Words("and or vs et ou und oder y e o и 和 与 と");
pub const ARTICLES: Words = Words("the le la el il o a der dem den das het de");
pub const IS: Words = Words("is has looks seems est ist está esta è");
pub const ALL: Words = Words("all every whole entire tout tous todo todos toda alle allen ganze ganzen tutto tutti");

/// Before "namespace", these show that no name follows.
pub const WHICH: Words = Words(
    "which what whose any each some no one a an this that these those my our your its their s same other another \
     wrong right correct current new old per by across affected broken failing quel quelle quels ce mon notre un \
     chaque même autre aucun welcher welchem welchen welches dieser diesem mein meinem unser unserem ein einem jeder \
     qué que cuál cual este ese mi algún cada qual quale quali questo welke jaki który какой каком 哪个 哪些 どの",
);

/// What people put before or after the name of an object.
pub const KINDS: Words =
    Words("pod deployment deploy statefulset daemonset cronjob job service svc workload node servicio dienst");

/// The language of questions and of Kubernetes itself. These are names only where the text says so.
pub const COMMON: Words = Words(
    "kubernetes k8s kubectl cluster default pods deployments services jobs nodes container containers image config \
     configmap secret log logs event events metric metrics alert alerts error errors status health healthy unhealthy \
     ready pending running terminating stuck down up slow ok okay fine fixed crash crashes crashed crashing restart \
     restarts restarted restarting fail fails failed failure issue issues problem problems incident outage change \
     changes changed rollout rollback postmortem memory cpu disk network latency traffic quota limit limits level \
     label labels name names time timeout are was were be been have had do does did can could should would will won \
     isn doesn not now still again today here there it they we you me to of for from with without on at as if so but \
     when where why how who please help check show look seem keep keeps go goes went going get gets got happening \
     happened working works work exist exists since after before right use causing everything anything something \
     nothing hello hi hey thanks called named sont pas ne qui se pour avec encore sind hat nicht noch tiene tem non",
);

/// Often a name, and as often just a word.
pub const ORDINARY: Words = Words(
    "api web app apps application server client backend frontend worker workers db database data cache queue proxy \
     gateway ingress storage system monitoring logging security auth admin user users test tests demo main core \
     platform infra tools site website search report reports backup batch cron agent controller operator manager \
     scheduler dns mail email support team public internal shared common base build release debug alerting",
);

/// Ordinary words too, but nobody says them without meaning the place.
pub const ENVIRONMENTS: Words = Words("prod production staging stage preprod dev development qa uat sandbox");

/// Labels whose values name who raised an alert, not what it is about.
pub const LABELS_OF_THE_MONITOR: Words = Words("job prometheus receiver endpoint severity cluster alertname team");

pub fn is_filler(word: &str) -> bool {
    [NAMESPACE, IN, AND, ARTICLES, IS, ALL, WHICH, KINDS, COMMON].iter().any(|words| words.has(word))
}

pub fn is_ordinary(word: &str) -> bool {
    ORDINARY.has(word) || ENVIRONMENTS.has(word) || is_filler(word)
}
