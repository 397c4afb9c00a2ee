//! A snapshot's log files, each mined when it is first asked for.

use std::io;

use tokio::sync::OnceCell;

use super::NAME;
use super::files::File;
use crate::evidence::logs::LogMiner;
use crate::evidence::{LogDigest, LogStream, Origin};
use crate::sources::{ReadContext, ReadError};

pub struct LogFile {
    pub stream: LogStream,
    file: File,
    whole: OnceCell<LogDigest>,
}

impl LogFile {
    pub fn new(stream: LogStream, file: File) -> Self {
        Self { stream, file, whole: OnceCell::new() }
    }

    pub async fn digest(&self, containing: Option<&str>, context: &ReadContext) -> Result<LogDigest, ReadError> {
        if containing.is_some() || context.recording {
            return self.mine(containing, context).await;
        }
        self.whole.get_or_try_init(|| self.mine(None, context)).await.cloned()
    }

    async fn mine(&self, containing: Option<&str>, context: &ReadContext) -> Result<LogDigest, ReadError> {
        let origin = Origin::new(NAME, &self.file.path);
        let miner = LogMiner::new(origin, self.stream.clone(), context.redactor.clone()).containing(containing);
        let miner = if context.recording { miner.with_transcript() } else { miner };
        let file = self.file.clone();
        let mined = tokio::task::spawn_blocking(move || feed(&file, miner)).await;
        mined
            .unwrap_or_else(|crash| Err(io::Error::other(crash)))
            .map_err(|error| ReadError::rejected(format!("cannot read {}: {error}", self.file.path)))
    }
}

fn feed(file: &File, mut miner: LogMiner) -> io::Result<LogDigest> {
    let (mut reader, mut buffer) = (file.open()?, vec![0; 1 << 16]);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(miner.finish()),
            length => miner.feed(&buffer[..length]),
        }
    }
}
