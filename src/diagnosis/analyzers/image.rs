//! Images that cannot be pulled, and why.

use crate::diagnosis::finding::{Depth, Finding, Quote};
use crate::diagnosis::wording::{between, names};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

const REASONS: [&str; 5] =
    ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError"];

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let instance = workload.instances().find(|instance| REASONS.contains(&instance.status.waiting_reason()))?;
    let (pod, image) = (instance.pod, instance.spec.image.as_str());
    let event = world
        .events(pod.id())
        .find(|event| event.is_warning() && event.message.contains(image) && !event.message.starts_with("Back-off"));
    let waiting = instance.status.state.waiting.as_ref()?;
    let error = format!("{} {}", event.map_or("", |event| &event.body.message), waiting.message)
        .replace(image, "")
        .to_lowercase();
    let said = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
    let registry =
        image.split_once('/').map(|(host, _)| host).filter(|host| host.contains(['.', ':'])).unwrap_or("docker.io");
    let lost_secret = world.event(pod.id(), &["FailedToRetrieveImagePullSecret"]);
    let secrets = names(pod.spec.image_pull_secrets.iter().map(|secret| &secret.name));

    let mut object = workload.id.clone();
    let (why, advice) = if waiting.reason == "InvalidImageName" {
        ("the image name is not valid".into(), "correct the image name")
    } else if waiting.reason == "ErrImageNeverPull" {
        ("it is not on the node, and imagePullPolicy is Never".into(), "allow pulling, or load the image on the node")
    } else if said(&["no such host", "server misbehaving", "name resolution", "lookup "]) {
        (
            format!("the registry host {} does not resolve in DNS", code(registry)),
            "correct the registry's name, or the nodes' DNS",
        )
    } else if said(&["no match for platform", "no matching manifest"]) {
        ("it was not built for the node's platform".into(), "publish the image for that platform")
    } else if said(&["toomanyrequests", "too many requests", "rate limit"]) {
        object = world.id(Kind::External, None, registry);
        (format!("{} is rate limiting pulls", code(registry)), "pull with credentials, or from a mirror")
    } else if said(&["unauthorized", "forbidden", "denied", "failed to authorize", "no basic auth"]) {
        match lost_secret.and_then(|event| between(&event.body.message, "(", ")")) {
            Some(secret) => (format!("the registry denies access, and its image pull secret {} does not exist", code(secret)), "create the pull secret, or name one that exists"),
            None if secrets.is_empty() => ("the registry denies access; the image is private and there is no image pull secret, or its name is wrong".into(), "check the image name, then add a pull secret"),
            None => (format!("the registry denies access with pull secret {secrets}"), "renew the pull secret's credentials, or correct the image name"),
        }
    } else if said(&["not found", "manifest unknown", "does not exist"]) {
        ("that image or tag does not exist in the registry".into(), "set a tag that exists, or push this one")
    } else if said(&["x509", "tls:", "http response to https"]) {
        (
            format!("the node does not trust the TLS certificate of {}", code(registry)),
            "fix the registry's certificate, or make the nodes trust it",
        )
    } else if said(&[
        "timeout",
        "deadline exceeded",
        "connection refused",
        "unreachable",
        "no route",
        "connection reset",
        "eof",
    ]) {
        object = world.id(Kind::External, None, registry);
        (
            format!("the registry {} cannot be reached", code(registry)),
            "check the registry's status and the nodes' way out",
        )
    } else {
        ("the pull keeps failing".into(), "check the image name and the registry")
    };
    // The reason comes before the name, which may be long enough to be cut.
    let summary = format!("{} cannot pull its image: {why} ({})", workload.title_of(&instance), code(image));
    let finding = Finding::on(Depth::Cause, workload, summary)
        .seen([instance.observation()])
        .seen(workload.observe(Witness::Spec, format!("container {} asks for image {image}", instance.spec.name)))
        .seen(lost_secret.map(|event| event.observation()))
        .quoting(event.map(Quote::of_event))
        .since(event.and_then(|event| event.first_seen()))
        .stemming_from(&["image", "container "]);
    Some(if object == workload.id {
        finding.advising_edit(advice)
    } else {
        finding.blaming(object).stemming_from(&["pullsecret"]).advising(advice, None)
    })
}
