//! Slack's end of Socket Mode.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::FakeSlack;
use crate::support::wait::within;

pub struct Links(TcpListener);

/// It answers pings only while the test waits on it, so one that is left alone has died silently.
pub struct Link(WebSocketStream<TcpStream>);

impl Links {
    pub async fn of(slack: &FakeSlack) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        slack.workspace().socket_url = format!("ws://{}/link?ticket=1", listener.local_addr().unwrap());
        Self(listener)
    }

    /// Slack's addresses become `wss://`. Gives their host and port.
    pub fn behind_tls(&self, slack: &FakeSlack) -> String {
        let address = self.0.local_addr().unwrap();
        slack.workspace().socket_url = format!("wss://{address}/link?ticket=1");
        address.to_string()
    }

    /// Waits for the bot to connect, and greets it.
    pub async fn accept(&self) -> Link {
        let (stream, _) = within("a Socket Mode connection", self.0.accept()).await.unwrap();
        let mut link = Link(tokio_tungstenite::accept_async(stream).await.unwrap());
        link.send(json!({ "type": "hello", "num_connections": 1 })).await;
        link
    }
}

impl Link {
    pub async fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).await.unwrap();
    }

    /// The id in the next ack.
    pub async fn ack(&mut self) -> String {
        loop {
            if let Message::Text(ack) = within("an ack", self.0.next()).await.unwrap().unwrap() {
                return serde_json::from_str::<Value>(&ack).unwrap()["envelope_id"].as_str().unwrap().into();
            }
        }
    }

    /// Keeps the link alive while the test waits for something else.
    pub async fn alive_during<T>(&mut self, wait: impl Future<Output = T>) -> T {
        tokio::select! {
            outcome = wait => outcome,
            id = self.ack() => panic!("an unexpected ack of {id}"),
        }
    }
}
