use super::*;

#[tokio::test]
async fn out_of_budget_the_diagnosis_is_given_and_names_the_setting() {
    for (setting, amount) in [
        ("run_tokens", "100"),
        ("daily_tokens", "100"),
        ("monthly_tokens", "100"),
        ("daily_usd", "0.0001"),
        ("monthly_usd", "0"),
    ] {
        let model = FakeModel::start().await;
        let mut thread = Thread::with(&format!("budget: {{{setting}: {amount}}}"));
        thread.model_settings = "prices: {input: 3, output: 15}".into();
        let answer = thread.ask(&model, QUESTION).await;
        assert_diagnosis_stands(&answer, setting);
        assert_eq!(answer.message.contains("one request reserves $0."), setting == "daily_usd", "{}", answer.message);
        assert!(model.requests().is_empty() && answer.postmortem.is_some());
    }
}

#[tokio::test]
async fn threads_that_share_a_store_share_the_days_budget() {
    let thread = Thread::with("budget: {daily_tokens: 12000}");
    let model = FakeModel::start().await;
    model.always(good_answer());
    let mut spent = Vec::new();
    for index in 0..12 {
        let question = Question { thread: format!("C{index}"), ..thread.question(QUESTION) };
        let usage = thread.put(Some(&model), &question).await.0.usage;
        spent.push(usage.input_tokens + usage.output_tokens);
    }
    // Only what was really used is counted, not what was held for it or refused.
    assert!((6_000..=12_000).contains(&spent.iter().sum::<u64>()) && spent.ends_with(&[0, 0]), "{spent:?}");
}

#[test]
fn a_negative_budget_is_refused() {
    let error = Thread::with("budget: {daily_usd: -1}").investigator(None).err().unwrap();
    assert_eq!(error.to_string(), "investigation.budget.daily_usd must be zero or more");
}
