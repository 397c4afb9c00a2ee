//! A real Redis or Valkey server of the test's own, on loopback.

use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

const START_TIMEOUT: Duration = Duration::from_secs(30);

pub struct RedisServer {
    pub port: u16,
    arguments: Vec<String>,
    directory: TempDir,
    process: Child,
}

impl RedisServer {
    pub async fn start() -> Self {
        Self::start_with("--port", &[]).await
    }

    /// `port_flag` is `--port` or `--tls-port`.
    pub async fn start_with(port_flag: &str, extra: &[&str]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        // Another test may take the port between our finding it and the server's binding it.
        for _ in 0..5 {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let port_text = port.to_string();
            let fixed = ["--bind", "127.0.0.1", "--appendonly", "yes", "--port", "0", port_flag, &port_text];
            let arguments: Vec<String> = fixed.iter().chain(extra).map(|each| (*each).to_owned()).collect();
            if let Some(process) = launch(&arguments, &directory).await {
                return Self { port, arguments, directory, process };
            }
        }
        panic!("Redis did not start");
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub async fn kill(&mut self) {
        self.process.kill().await.unwrap();
    }

    /// Starts it again on the same port and append-only file.
    pub async fn revive(&mut self) {
        self.process = launch(&self.arguments, &self.directory).await.expect("Redis did not restart");
    }

    pub async fn until_no_jobs_are_left(&self) {
        let queued = async || self.query::<u32>(&["XLEN", "inquest:ready:0"]).await;
        super::wait::eventually("the jobs to finish", async || (queued().await == 0).then_some(())).await;
    }

    pub async fn query<T: redis::FromRedisValue>(&self, command: &[&str]) -> T {
        let mut connection = redis::Client::open(self.url()).unwrap().get_multiplexed_async_connection().await.unwrap();
        connection.set_response_timeout(START_TIMEOUT);
        redis::cmd(command[0]).arg(&command[1..]).query_async(&mut connection).await.unwrap()
    }
}

async fn launch(arguments: &[String], directory: &TempDir) -> Option<Child> {
    let spawn = |program| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(directory).stdout(Stdio::piped()).kill_on_drop(true).spawn()
    };
    let mut process = spawn("redis-server")
        .or_else(|_| spawn("valkey-server"))
        .expect("these tests need redis-server or valkey-server on the PATH; tests/run installs one");
    let mut log = BufReader::new(process.stdout.take().unwrap()).lines();
    while let Some(line) = tokio::time::timeout(START_TIMEOUT, log.next_line()).await.unwrap().unwrap() {
        if line.contains("Ready to accept connections") {
            return Some(process);
        }
    }
    None
}
