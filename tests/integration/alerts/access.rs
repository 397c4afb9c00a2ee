//! Nobody asks for an alert's answer, so it has only what everyone in its channel has.

use super::{assert_has, crash, diagnosis, fire, stage};
use crate::support::bot::CHANNEL;

#[tokio::test]
async fn an_alert_reads_what_its_channel_may_and_not_what_some_people_there_may() {
    for (namespace, is_permitted) in [("toto", true), ("shop", false)] {
        let rules = format!(
            "\nslack:\n  access:\n    - {{channels: [COPS], namespaces: [{namespace}]}}\n    \
             - {{channels: [COPS], people: ['*'], namespaces: ['*']}}"
        );
        let stage = stage(&rules).await;
        let (bot, slack) = (stage.start().await, &stage.slack);
        fire(&bot, &[&crash("KubePodCrashLooping")]).await;
        let (thread, _) = slack.new_thread(CHANNEL).await;
        match is_permitted {
            true => drop(diagnosis(slack, &thread).await),
            false => assert_has(&slack.post(&thread).await.1, "namespace toto is outside what may be read"),
        }
        bot.stop().await;
    }
}
