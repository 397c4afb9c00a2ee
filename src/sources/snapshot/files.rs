//! A snapshot's files, on disk or built into the binary.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use include_dir::{Dir, DirEntry};

use super::layout;
use crate::file;

/// In order of path.
pub struct Files(pub Vec<File>);

#[derive(Clone)]
pub struct File {
    /// From the snapshot's root, with `/` between its parts.
    pub path: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    OnDisk(PathBuf),
    Embedded(&'static [u8]),
}

impl Files {
    pub fn on_disk(directory: &Path) -> anyhow::Result<Self> {
        let mut files = Vec::new();
        walk(directory, "", &mut files)?;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self(files))
    }

    pub fn embedded(directory: &'static Dir<'static>) -> Self {
        let mut files = Vec::new();
        let mut entries: Vec<_> = directory.entries().iter().collect();
        while let Some(entry) = entries.pop() {
            match entry {
                DirEntry::Dir(directory) => entries.extend(directory.entries()),
                DirEntry::File(file) => files.push(File {
                    path: file.path().to_string_lossy().into_owned(),
                    content: Content::Embedded(file.contents()),
                }),
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Self(files)
    }
}

fn walk(directory: &Path, prefix: &str, files: &mut Vec<File>) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot read the snapshot directory {}", directory.display());
    for entry in directory.read_dir().with_context(cannot_read)? {
        let entry = entry.with_context(cannot_read)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || (prefix.is_empty() && !layout::PARTS.contains(&name.as_str())) {
            continue;
        }
        let (path, location) = (format!("{prefix}{name}"), entry.path());
        if location.is_dir() {
            ensure!(path.matches('/').count() < layout::DEPTH, "{} is nested too deeply", location.display());
            walk(&location, &format!("{path}/"), files)?;
        } else {
            files.push(File { path, content: Content::OnDisk(location) });
        }
    }
    Ok(())
}

impl File {
    pub fn open(&self) -> io::Result<Box<dyn io::Read>> {
        Ok(match &self.content {
            Content::OnDisk(path) => Box::new(file::decoded(std::fs::File::open(path)?)),
            Content::Embedded(bytes) => Box::new(*bytes),
        })
    }

    /// Any error names the file.
    pub fn parse<T>(&self, parse: impl FnOnce(&str) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let (text, name) = match &self.content {
            Content::OnDisk(path) => (file::read_text(path), path.as_path()),
            Content::Embedded(bytes) => (io::read_to_string(*bytes), Path::new(&self.path)),
        };
        text.map_err(Into::into)
            .and_then(|text| parse(&text))
            .with_context(|| format!("cannot read {}", name.display()))
    }
}
