use super::cluster::{DB_LINE, write};
use super::*;

fn thread_with(skills: &[(&str, &str)]) -> Thread {
    let mut thread = Thread::new();
    let directory = thread.home.path().join("skills");
    for (folder, text) in skills {
        write(&directory.join(folder).join("SKILL.md"), text);
    }
    thread.settings = serde_json::json!({"skills": [directory]}).to_string();
    thread
}

#[tokio::test]
async fn the_passport_and_matching_skills_are_briefed_and_the_rest_load_on_demand() {
    let thread = thread_with(&[
        ("passport", "---\ndescription: This cluster\n---\nThe payments team owns shop."),
        ("cart", "---\ndescription: Cart\nworkloads: shop/cart\n---\nCart reads its pool size at start."),
        ("paged", "---\ndescription: Paged\nalerts: [ShopDown]\n---\nCheck the gateway first."),
        (
            "x",
            "\u{feff}---\r\nname: DNS_Trouble shooting\r\ndescription: When names fail\r\nlicense: MIT\r\n---\r\nAsk CoreDNS.\r\n---\r\nThen the node.",
        ),
    ]);
    let model = scripted([Reply::call("fetch_skill", r#"{"skill_id":"dns-trouble-shooting"}"#), good_answer()]).await;
    thread.ask(&model, "[FIRING] ShopDown in shop").await;

    let briefing = model.requests()[0].text();
    for expected in [
        "The payments team owns",
        "Cart reads its pool",
        "Check the gateway",
        "- dns-trouble-shooting: When names fail",
    ] {
        assert!(briefing.contains(expected), "{expected} is not in {briefing}");
    }
    assert!(
        !briefing.contains("Ask CoreDNS")
            && model.requests()[1].last().contains("Ask CoreDNS.\n  ---\n  Then the node.")
    );
}

#[tokio::test]
async fn declared_queries_run_with_or_without_a_model() {
    let skills = [
        (
            "cart",
            "---\ndescription: d\nworkloads: [cart]\nqueries:\n  - search_logs: {namespace: shop, containing: checkpoint}\n  - get_alerts:\n---\n",
        ),
        ("blog", "---\ndescription: d\nworkloads: [blog]\nqueries:\n  - get_k8s_events: {namespace: blog}\n---\n"),
    ];
    assert!(thread_with(&skills).ask_code(QUESTION).await.evidence.iter().any(|each| each.text.contains(DB_LINE)));
    let model = scripted([good_answer()]).await;
    thread_with(&skills).ask(&model, QUESTION).await;
    let briefing = model.requests()[0].text();
    assert!(
        briefing.contains(DB_LINE) && briefing.contains("No alerts matched") && !briefing.contains(r#""blog""#),
        "{briefing}"
    );
}

#[test]
fn a_bad_file_is_skipped_with_its_reason() {
    let thread = thread_with(&[
        ("a", "# No front matter"),
        ("b", "---\nname: b\n---\n"),
        ("c", "---\ndescription: d\n"),
        ("d", "---\ndescription: d\nqueries: [{get_k8s_events: {}}]\n---\n"),
        ("good", "---\ndescription: d\n---\n"),
        ("mac", "---\rdescription: Use when: it's down\r---\rText"),
        ("passport", "The shop is ours."),
        ("too/deep", "---\ndescription: d\n---\n"),
    ]);
    let investigator = thread.investigator(None).unwrap();
    let skills = investigator.skills();
    assert_eq!(skills.all().iter().map(|skill| &*skill.name).collect::<Vec<_>>(), ["good", "mac", "passport"]);
    let reasons = ["must start with", "description", "no closing", "namespace is required", "nested too deep"];
    assert_eq!(skills.skipped().len(), reasons.len());
    for (skipped, reason) in skills.skipped().iter().zip(reasons) {
        assert!(skipped.contains("SKILL.md") && skipped.contains(reason), "{skipped}");
    }
    let error = Thread::with("skills: [/no/such/folder]").investigator(None).err().unwrap();
    assert_eq!(error.to_string(), "cannot read the skills in /no/such/folder");
}

#[cfg(unix)]
#[test]
fn a_mounted_config_map_gives_each_skill_once() {
    let thread = thread_with(&[("..2027_01_02/dns", "---\ndescription: d\n---\n")]);
    let mount = thread.home.path().join("skills");
    std::os::unix::fs::symlink("..2027_01_02", mount.join("..data")).unwrap();
    std::os::unix::fs::symlink("..data/dns", mount.join("dns")).unwrap();
    let investigator = thread.investigator(None).unwrap();
    assert!(investigator.skills().all().len() == 1 && investigator.skills().skipped().is_empty());
}
