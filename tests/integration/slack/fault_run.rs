//! Three replicas, with everything around them failing. `INQUEST_TEST_MENTIONS` makes the run longer.

use futures::future::join_all;

use super::model::is_final;
use super::{NGINX_ERROR, QUESTION};
use crate::support::bot::Stage;
use crate::support::model::{FakeModel, Reply};
use crate::support::redis::RedisServer;
use crate::support::slack::{Fault, MEMBER, Written};
use crate::support::wait::eventually;

const MODEL_ANSWER: &str = "Line 7 is not valid nginx.";
const NO_LIMITS: &str = "
slack: {questions_per_hour: 1000000}
investigation: {budget: {daily_usd: 100000, monthly_usd: 100000, daily_tokens: 1000000000, monthly_tokens: 1000000000}}
";

#[tokio::test]
async fn under_faults_of_every_kind_each_acked_mention_gets_one_answer_and_one_file() {
    let mentions: usize = std::env::var("INQUEST_TEST_MENTIONS").map_or(40, |count| count.parse().unwrap());
    let (model, mut redis) = (FakeModel::start().await, RedisServer::start().await);
    let stage = Stage::new().await.with(model.env()).with([("REDIS_URL", redis.url())]).with_config(NO_LIMITS);
    let slack = &stage.slack;
    let mut seed = 1_u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below
    };
    let faults = [Fault::LoseReply, Fault::LoseReply, Fault::Status(502), Fault::RateLimit { seconds: 0 }];
    for method in ["chat.postMessage", "chat.update", "conversations.replies", "files.completeUploadExternal"] {
        slack.fail(method, (0..mentions).map(|_| *faults.get(random(20)).unwrap_or(&Fault::None)));
    }
    let (good, bad) =
        (Reply::text(MODEL_ANSWER), [Reply::rate_limited(0), Reply::http_error(503, "Busy"), Reply::dropped()]);
    model.script((0..mentions).map(|_| bad.get(random(15)).unwrap_or(&good).clone())).always(good);

    let mut bots = join_all([stage.start(), stage.start(), stage.start()]).await;
    let (mut threads, mut paused, mut held_at_a_pause) = (Vec::new(), None, Vec::new());
    for number in 0..mentions {
        let mention = stage.mention(None, MEMBER, QUESTION);
        threads.push(bots[random(bots.len())].hear_eventually(&mention).await);
        bots[random(bots.len())].hear_eventually(&mention).await;
        match number % 100 {
            12 => {
                bots.swap_remove(random(bots.len())).kill().await;
                bots.push(stage.start().await);
            }
            20 => {
                paused.insert(bots.swap_remove(random(bots.len()))).signal("STOP").await;
                held_at_a_pause.extend(leases(&redis).await);
            }
            30 => {
                redis.kill().await;
                redis.revive().await;
            }
            // It wakes only when the others have finished its jobs.
            38 => {
                let is_done = async || leases(&redis).await.iter().all(|lease| !held_at_a_pause.contains(lease));
                eventually("a takeover", async || is_done().await.then_some(())).await;
                let bot = paused.take().unwrap();
                bot.signal("CONT").await;
                bots.push(bot);
            }
            _ => {}
        }
    }
    redis.until_no_jobs_are_left().await;
    join_all(bots.into_iter().map(|bot| bot.stop())).await;

    let (mut doubled_answers, mut doubled_files, mut overwritten) = (0, 0, 0);
    for thread in &threads {
        let written = slack.take_all(thread);
        let posts = written.iter().filter(|each| matches!(each, Written::Post { .. })).count();
        let files = written.iter().filter(|each| matches!(each, Written::File { .. })).count();
        let texts = written.iter().filter_map(|each| match each {
            Written::Post { text, .. } | Written::Update { text, .. } => Some(text),
            _ => None,
        });
        let are_answers: Vec<_> =
            texts.map(|text| is_final(text) && (text.contains(MODEL_ANSWER) || text.contains(NGINX_ERROR))).collect();
        assert!(are_answers.contains(&true) && files > 0, "a mention was lost: {written:#?}");
        let is_overwritten = are_answers.last() == Some(&false);
        // The race that the manual states: a stalled worker's one recorded write still goes out when it wakes.
        let may_race = held_at_a_pause.iter().any(|lease| lease.ends_with(&thread.ts));
        assert!((posts - 1) + (files - 1) <= may_race.into() && (may_race || !is_overwritten), "{written:#?}");
        (doubled_answers, doubled_files) = (doubled_answers + posts - 1, doubled_files + files - 1);
        overwritten += usize::from(is_overwritten);
    }
    println!(
        "{mentions} mentions, none lost. Of {} jobs that were running at a pause: {doubled_answers} doubled answers, \
         {doubled_files} doubled files, {overwritten} answers overwritten",
        held_at_a_pause.len()
    );
}

async fn leases(redis: &RedisServer) -> Vec<String> {
    redis.query(&["KEYS", "inquest:lease:*"]).await
}
