//! Reads files, and replaces several of them whole, behind their links and with their modes.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The folders above `path` that are not there, the deepest first.
pub fn missing_folders(path: &Path) -> Vec<PathBuf> {
    path.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect()
}

/// Changes that are ready beside their files. Dropping it leaves the disk as it was.
#[derive(Default)]
pub struct Batch {
    changes: Vec<Change>,
    made_folders: Vec<PathBuf>,
}

struct Change {
    target: PathBuf,
    /// `None` removes the target.
    replacement: Option<NamedTempFile>,
}

impl Batch {
    /// A new file is private, as the agents' own are.
    pub fn write(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        self.stage(path, content, path).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn copy(&mut self, source: &Path, path: &Path) -> Result<()> {
        let content = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
        if fs::read(path).is_ok_and(|present| present == content) {
            return Ok(());
        }
        self.stage(path, &content, source).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn remove(&mut self, path: &Path) {
        self.changes.push(Change { target: behind_links(path), replacement: None });
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Carries the changes out, the last one first.
    pub fn commit(mut self) -> Result<()> {
        while let Some(Change { target, replacement }) = self.changes.pop() {
            let outcome = match replacement {
                Some(file) => file.persist(&target).map(drop).map_err(io::Error::from),
                None => fs::remove_file(&target),
            };
            outcome.with_context(|| format!("cannot change {}", target.display()))?;
        }
        Ok(())
    }

    fn stage(&mut self, path: &Path, content: &[u8], mode_of: &Path) -> Result<()> {
        let target = behind_links(path);
        let present = fs::metadata(&target).ok();
        ensure!(!present.as_ref().is_some_and(|file| file.permissions().readonly()), "it is read-only");
        let folder = target.with_file_name("");
        self.made_folders.extend(missing_folders(&target).into_iter().rev());
        fs::create_dir_all(&folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        #[cfg(unix)]
        if let Some(present) = present {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and under sudo it must.
            let _ = fchown(file.as_file(), Some(present.uid()), Some(present.gid()));
        }
        if let Ok(model) = fs::metadata(mode_of) {
            file.as_file().set_permissions(model.permissions())?;
        }
        file.as_file().sync_all()?;
        self.changes.push(Change { target, replacement: Some(file) });
        Ok(())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.changes.clear();
        remove_if_empty(self.made_folders.iter().rev());
    }
}

pub fn remove_if_empty<'a>(folders: impl Iterator<Item = &'a PathBuf>) {
    folders.for_each(|folder| drop(fs::remove_dir(folder)));
}

/// Unlike `canonicalize`, this also follows a link to a file that is yet to be made.
fn behind_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.with_file_name("").join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS).last().unwrap_or_default()
}
