//! Repeats, twins and flapping.

use super::*;
use crate::support::redis::RedisServer;

#[tokio::test]
async fn hundreds_of_deliveries_of_three_episodes_make_three_threads_across_a_restart() {
    let stage = stage("").await;
    let episodes = [crash("KubePodCrashLooping"), on_host("KubeHostBusy", "a"), on_host("KubeHostBusy", "b")];
    let noise = [crash("Watchdog"), resolved(&on_host("KubeHostBusy", "never-heard-of"))];
    let mut deliveries = episodes.iter().chain(&noise).cycle().take(645);
    let (mut bot, slack) = (stage.start().await, &stage.slack);
    for count in [2, 320, 323] {
        for alert in deliveries.by_ref().take(count) {
            fire(&bot, &[alert]).await;
        }
        bot.stop().await;
        bot = stage.start().await;
    }
    diagnosis(slack, &slack.new_thread(CHANNEL).await.0).await;
    for host in ["`a`", "`b`"] {
        let (thread, card) = slack.new_thread(CHANNEL).await;
        assert_has(&card, host);
        slack.post(&thread).await;
    }
    expect_no_other_thread(&bot, slack).await;
}

#[tokio::test]
async fn twin_rules_sent_to_two_replicas_share_a_thread_that_people_can_follow_up_in() {
    let redis = RedisServer::start().await;
    let stage = stage("").await.with([("REDIS_URL", redis.url())]);
    let (one, other, slack) = (stage.start().await, stage.start().await, &stage.slack);
    let twin = alert("KubeDeploymentReplicasMismatch", json!({ "namespace": "toto", "deployment": "dummy-app" }));
    let first = crash("KubePodCrashLooping");
    let (forwards, backwards) = ([&first, &twin], [&twin, &first]);
    tokio::join!(fire(&one, &forwards), fire(&other, &backwards));

    let (thread, _) = slack.new_thread(CHANNEL).await;
    let said = slack.until_each_is_said(&thread, &["2 alerts in this thread", "**Next", "## Timeline"]).await;
    assert_eq!(said.len(), 3, "{said:#?}");
    one.ask_in(&thread, "is it fixed?").await;
    assert_has(&slack.post(&thread).await.1, "Not fixed");
    redis.until_no_jobs_are_left().await;
}

#[tokio::test]
async fn each_job_of_a_cron_job_joins_the_first() {
    let stage = stage("").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let job = |minute| alert("KubeJobFailed", json!({ "namespace": "batch", "job_name": format!("backup-{minute}") }));
    fire(&bot, &[&job(29_000_000), &job(29_000_005), &job(29_000_010)]).await;
    let (thread, _) = slack.new_thread(CHANNEL).await;
    let said = slack.until_each_is_said(&thread, &["3 alerts in this thread", "$0.00"]).await;
    assert_eq!(said.iter().filter(|text| text.contains("$0.00")).count(), 1, "{said:#?}");
    expect_no_other_thread(&bot, slack).await;
}

#[tokio::test]
async fn a_flapping_alert_keeps_its_thread_and_is_soon_no_longer_announced() {
    let stage = stage("").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    for _ in 0..6 {
        let episode = on_host("KubeHostBusy", "a");
        fire(&bot, &[&episode, &resolved(&episode)]).await;
    }
    let (thread, _) = slack.new_thread(CHANNEL).await;
    let said =
        slack.until_each_is_said(&thread, &["flapping", "Resolved:** `KubeHostBusy` in `a`\nIt came back 5"]).await;
    let count = |words| said.iter().filter(|text| text.contains(words)).count();
    assert_eq!((count("firing again"), count("looked again")), (2, 2), "{said:#?}");
    expect_no_other_thread(&bot, slack).await;
}
