//! The settings of the shared HTTP client, tried on one source.

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use inquest::evidence::Read;

use super::alertmanager::Alertmanager;
use super::contract::Vendor;
use super::{beside_an_empty_cluster, failure, read, summary, url_of};

async fn requiring(header: &'static str, value: &'static str) -> String {
    let check = from_fn(move |request: Request, next: Next| async move {
        match request.headers().get(header).is_some_and(|sent| sent == value) {
            true => next.run(request).await,
            false => StatusCode::UNAUTHORIZED.into_response(),
        }
    });
    url_of(Alertmanager::holding(1).layer(check)).await
}

async fn alerts_with(settings: &str) -> inquest::sources::Reading {
    read(&beside_an_empty_cluster(&format!("alertmanager: {{ {settings} }}")).await.unwrap(), &Read::FiringAlerts).await
}

#[tokio::test]
async fn a_password_is_taken_from_the_settings_or_the_url() {
    let url = requiring("authorization", "Basic bWU6MTJAMzQ=").await;
    assert_eq!(summary(&alerts_with(&format!("url: '{url}/', username: me, password: 12@34")).await), "found 1");
    assert_eq!(summary(&alerts_with(&format!("url: '{}'", url.replace("//", "//me:12%4034@"))).await), "found 1");
    let refused = alerts_with(&format!("url: '{url}', username: me, password: 1234")).await;
    assert_eq!(&*failure(&refused).detail, "401 Unauthorized; check the credentials in sources.alertmanager");
}

#[tokio::test]
async fn headers_and_a_proxy_are_used() {
    let url = requiring("x-scope-orgid", "7").await;
    assert_eq!(summary(&alerts_with(&format!("url: '{url}', headers: {{ X-Scope-OrgID: 7 }}")).await), "found 1");
    let proxy = requiring("host", "alerts.invalid").await;
    assert_eq!(summary(&alerts_with(&format!("url: 'http://alerts.invalid', proxy: '{proxy}'")).await), "found 1");
}

#[tokio::test]
async fn a_key_in_the_url_stays_out_of_errors() {
    let echo = Router::new().fallback(async |request: Request| (StatusCode::BAD_REQUEST, request.uri().to_string()));
    let reading = alerts_with(&format!("url: '{}?k=opensesame'", url_of(echo).await)).await;
    assert!(failure(&reading).detail.contains("alerts?k=[hidden]"), "{:?}", reading.coverage);
}

#[tokio::test]
async fn a_wrong_setting_is_named_without_its_value() {
    for (settings, expected) in [
        ("url: 'me:opensesame@alerts:9093'", "sources.alertmanager.url must be a URL that starts with http://"),
        ("token: opensesame", "sources.alertmanager needs a url, or set ALERTMANAGER_URL"),
        ("url: 'https://a.invalid', token: opensesame, password: x", "but not both"),
        ("url: 'https://a.invalid', token: \"open\\nsesame\"", "would hold a line break"),
        ("url: 'https://a.invalid', ca_file: Cargo.toml", "ca_file Cargo.toml holds no PEM certificate"),
        ("url: 'https://a.invalid', tokn: opensesame", "unknown field `tokn`"),
    ] {
        let error = beside_an_empty_cluster(&format!("alertmanager: {{ {settings} }}")).await.err().unwrap();
        let error = format!("{error:#}");
        assert!(error.contains(expected) && !error.contains("sesame"), "{error}");
    }
}
