//! The Page button.

use http::StatusCode;

use super::memory::answered;
use super::model::preliminary;
use super::{NGINX_ERROR, assert_has};
use crate::support::bot::Stage;
use crate::support::model::{FakeModel, Reply};
use crate::support::pagerduty::{FakePagerDuty, ROUTING_KEY};
use crate::support::slack::{GUEST, MEMBER, SIGNING_SECRET};

async fn stage(pagerduty: &FakePagerDuty, allow: &str) -> Stage {
    let config = format!("paging: {{url: '{}', allow: ['{allow}']}}", pagerduty.url);
    Stage::new().await.with_config(&config).with([("PAGERDUTY_ROUTING_KEY", ROUTING_KEY)])
}

#[tokio::test]
async fn an_allowed_click_pages_once_across_failures_and_a_restart() {
    let pagerduty = FakePagerDuty::start().await;
    let stage = stage(&pagerduty, MEMBER).await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let (thread, ts, _) = answered(&bot, slack).await;

    pagerduty.answer_with([StatusCode::BAD_REQUEST, StatusCode::TOO_MANY_REQUESTS, StatusCode::BAD_GATEWAY]);
    bot.press(&thread, &ts, "Page").await;
    assert_has(&slack.post(&thread).await.1, "Nobody was paged");
    assert!(pagerduty.events().is_empty());
    bot.press(&thread, &ts, "Page").await;
    assert_has(&slack.post(&thread).await.1, "`On Call` (`UMEMBER`) paged at");
    bot.stop().await;

    let bot = stage.start().await;
    bot.press(&thread, &ts, "Page").await;
    assert_has(&slack.post(&thread).await.1, "`On Call` already paged");
    let [unconfirmed, repeated] = &pagerduty.events()[..] else { panic!("{:?}", pagerduty.events()) };
    assert_eq!(unconfirmed["dedup_key"], repeated["dedup_key"]);
    assert_has(&repeated["payload"]["custom_details"].to_string(), NGINX_ERROR);
    assert_has(&repeated["links"].to_string(), &thread.ts.replace('.', ""));

    bot.press(&thread, &ts, "Postmortem").await;
    slack.post(&thread).await;
    assert_has(&slack.file(&thread).await.1, "`On Call` paged through PagerDuty");
    bot.stop().await;
}

#[tokio::test]
async fn nobody_else_can_page() {
    for (allow, user, refusal) in [("USOMEONE", MEMBER, "may not page"), ("*", GUEST, "guests")] {
        let pagerduty = FakePagerDuty::start().await;
        let stage = stage(&pagerduty, allow).await;
        let (bot, slack) = (stage.start().await, &stage.slack);
        let (thread, ts, _) = answered(&bot, slack).await;

        let unsigned = slack.click(&thread, &ts, "Page", MEMBER);
        assert_eq!(bot.interact(&unsigned, "another secret").await, StatusCode::UNAUTHORIZED);
        bot.interact(&slack.click(&thread, &ts, "Page", user), SIGNING_SECRET).await;
        assert_has(&slack.post(&thread).await.1, refusal);
        bot.stop().await;
        assert!(pagerduty.events().is_empty());
    }
}

#[tokio::test]
async fn a_page_does_not_wait_for_the_model() {
    let (pagerduty, model) = (FakePagerDuty::start().await, FakeModel::start().await);
    let (slow, gate) = Reply::text("Nothing more.").held();
    model.script([Reply::text("Line 7 is not valid nginx."), slow]);
    let stage = stage(&pagerduty, "*").await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);
    let (thread, ts, _) = answered(&bot, slack).await;

    bot.press(&thread, &ts, "Dig deeper").await;
    let deeper = preliminary(slack, &thread).await;
    gate.arrived().await;
    bot.press(&thread, &ts, "Page").await;
    assert_has(&slack.post(&thread).await.1, "paged at");
    gate.release();
    assert_has(&slack.update(&thread, &deeper, super::model::is_final).await, "Nothing more.");
    bot.stop().await;
}
