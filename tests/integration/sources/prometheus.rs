use axum::http::StatusCode;
use axum::routing::post;
use axum::{Form, Json, Router};
use inquest::evidence::{Data, Name, Read, Signal, Span};
use inquest::limits;
use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, context, name, read, summary, url_of};

struct Prometheus;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RangeQuery {
    query: String,
    start: i64,
    end: i64,
    step: i64,
}

impl Vendor for Prometheus {
    const NAME: &str = "prometheus";
    const MANY: usize = 300;

    /// Evaluates the query's namespace matcher and its `topk`. Each series has a gap, a first sample and a last.
    fn holding(count: usize) -> Router {
        let range = async move |Form(RangeQuery { query, start, end, step }): Form<RangeQuery>| {
            if step <= 0 || end < start || (end - start) / step > 11_000 {
                return (StatusCode::BAD_REQUEST, Json(json!({"status": "error", "error": "bad range"})));
            }
            let argument = |pattern| Regex::new(pattern).unwrap().captures(&query).map(|found| found[1].to_owned());
            let matcher =
                argument(r#"namespace=~("(?:[^"\\]|\\.)*")"#).map(|quoted| serde_json::from_str(&quoted).unwrap());
            let matches = |matcher: String| Regex::new(&format!("^(?:{matcher})$")).unwrap().is_match("shop");
            let most = argument(r"topk\((\d+)").map_or(count, |most| most.parse().unwrap());
            let values = json!([[start, "1"], [start + step, "NaN"], [start + (end - start) / step * step, "2"]]);
            let series = |pod| json!({"metric": {"namespace": "shop", "pod": format!("pod-{pod}")}, "values": values});
            let result: Vec<_> =
                (0..if matcher.is_none_or(matches) { count.min(most) } else { 0 }).map(series).collect();
            (StatusCode::OK, Json(json!({"status": "success", "data": {"resultType": "matrix", "result": result}})))
        };
        Router::new().route("/api/v1/query_range", post(range))
    }

    fn holding_back() -> Router {
        Self::holding(limits::NAMESPACE_SERIES + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::Metrics { signal: Signal::Cpu, namespace: Some(namespace), span: Span::Window }
    }
}

contract!(Prometheus);

#[tokio::test]
async fn the_window_ends_now_and_the_past_week_ends_before_it() {
    let url = url_of(Prometheus::holding(1)).await;
    let sources = Prometheus::connect(&url, "").await;
    let context = context(&sources);
    for (span, end, length) in
        [(Span::Window, context.window.end, 3_600), (Span::PastWeek, context.window.start, 604_800)]
    {
        let readings = sources.read(&Read::Metrics { signal: Signal::Memory, namespace: None, span }, &context).await;
        let Some(Data::Metrics(series)) = &readings[0].data else { panic!("{readings:?}") };
        let times: Vec<_> = series[0].samples.iter().map(|sample| sample.at.as_second()).collect();
        assert_eq!(times, [end.as_second() - length, end.as_second()]);
    }
}

#[tokio::test]
async fn the_operator_can_replace_a_query() {
    let url = url_of(Prometheus::holding(1)).await;
    let section = format!(
        r#"prometheus: {{ url: '{url}', queries: {{ latency: 'rate(mine{{namespace=~"$namespace"}}[$rate])' }} }}"#
    );
    let sources = beside_an_empty_cluster(&section).await.unwrap();
    let latency = Read::Metrics { signal: Signal::Latency, namespace: Some(name("shop")), span: Span::Window };
    let Some(Data::Metrics(series)) = read(&sources, &latency).await.data else { panic!() };
    assert_eq!(series[0].origin.query, r#"rate(mine{namespace=~"shop"}[1m])"#);
}

#[tokio::test]
async fn a_free_query_is_bounded() {
    let sources = Prometheus::connect(&url_of(Prometheus::holding(1_000)).await, "").await;
    let reading = read(&sources, &Read::PromQl { query: "up".into(), span: Span::Window }).await;
    assert_eq!(summary(&reading), format!("partial {}", limits::CLUSTER_SERIES));
}

#[tokio::test]
async fn a_tenants_partial_answer_is_not_taken_for_whole() {
    for (extra, expected) in [
        (json!({"warnings": ["receive series from store-2: connection refused"]}), "partial 0"),
        (json!({"isPartial": true}), "partial 0"),
        (json!({"isPartial": false, "warnings": ["PromQL info: metric might not be a counter"]}), "empty 0"),
    ] {
        let mut body = extra;
        body["data"] = json!({"resultType": "matrix", "result": []});
        let range = async move |headers: axum::http::HeaderMap| {
            assert_eq!(headers["x-scope-orgid"], "payments");
            Json(body)
        };
        let url = url_of(Router::new().route("/prometheus/api/v1/query_range", post(range))).await;
        let section = format!("prometheus: {{ url: '{url}/prometheus', headers: {{ X-Scope-OrgID: payments }} }}");
        let sources = beside_an_empty_cluster(&section).await.unwrap();
        assert_eq!(summary(&read(&sources, &Prometheus::read(name("shop"))).await), expected);
    }
}
