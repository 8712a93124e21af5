//! Noticing that the file which a connection has open is no longer the store.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use super::folder::log_path;
use super::header::{Generation, Header};
use super::lock;

/// Closing any descriptor of a file drops all the POSIX locks that the process has on it, SQLite's too. So descriptors
/// of a store are shared, and closed only when no connection uses that file.
static DESCRIPTORS: Mutex<Vec<(FileId, Arc<File>)>> = Mutex::new(Vec::new());

/// Tells files apart while they are open. Windows does not let an open store be moved or removed, so there one will do.
#[derive(Clone, PartialEq)]
struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

/// The store's main file, to read its header past SQLite.
pub struct MainFile {
    id: FileId,
    file: Option<Arc<File>>,
}

/// The file and the log of one connection.
pub struct Watch {
    pub path: PathBuf,
    main: MainFile,
    log_path: PathBuf,
    log_id: FileId,
    log: File,
    seen: AtomicU32,
}

impl FileId {
    #[cfg(unix)]
    fn new(_: &Path, file: &Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId((file.dev(), file.ino()))
    }

    #[cfg(not(unix))]
    fn new(path: &Path, _: &Metadata) -> FileId {
        FileId(path.to_owned())
    }

    fn is_at(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|file| FileId::new(path, &file) == *self)
    }
}

impl MainFile {
    pub fn open(path: &Path) -> io::Result<MainFile> {
        let mut descriptors = lock(&DESCRIPTORS);
        let id = FileId::new(path, &path.metadata()?);
        if let Some((_, file)) = descriptors.iter().find(|(known, _)| *known == id) {
            return Ok(MainFile { id, file: Some(file.clone()) });
        }
        // As SQLite does it. On an overlay file system, a file that is opened for writing becomes another.
        let file = Arc::new(File::options().read(true).write(true).open(path).or_else(|_| File::open(path))?);
        let id = FileId::new(path, &file.metadata()?);
        descriptors.push((id.clone(), file.clone()));
        Ok(MainFile { id, file: Some(file) })
    }

    pub fn header(&self) -> Header {
        self.file.as_deref().map_or(Header::Unreadable, Header::of)
    }
}

impl Drop for MainFile {
    fn drop(&mut self) {
        let mut descriptors = lock(&DESCRIPTORS);
        self.file = None;
        if !descriptors.iter().any(|(id, file)| *id == self.id && Arc::strong_count(file) > 1) {
            descriptors.retain(|(id, _)| *id != self.id);
        }
    }
}

impl Watch {
    /// The connection must have read in WAL mode, so that its log exists.
    pub fn new(path: &Path, main: MainFile) -> io::Result<Watch> {
        let log_path = log_path(path);
        let log = File::open(&log_path)?;
        let log_id = FileId::new(&log_path, &log.metadata()?);
        let watch = Watch { path: path.to_owned(), main, log_path, log_id, log, seen: AtomicU32::new(0) };
        watch.is_current();
        Ok(watch)
    }

    pub fn is_current(&self) -> bool {
        let generation = self.is_in_place().then(|| self.generation()).flatten();
        generation.inspect(|present| self.seen.store(present.0, Ordering::Relaxed)).is_some()
    }

    /// That of the main file, unless another store or an earlier copy has been written over it.
    pub fn generation(&self) -> Option<Generation> {
        let (seen, first) = (Generation(self.seen.load(Ordering::Relaxed)), Generation::of_log(&self.log));
        match self.main.header() {
            header @ Header::Logged(present) if present.descends_from(seen) && !header.disowns(first) => Some(present),
            _ => None,
        }
    }

    /// Whether the log has become this connection's alone, and still fits its file, wherever that has gone.
    pub fn may_checkpoint(&self) -> bool {
        match self.generation() {
            None => false,
            // Only the log was removed. That is mended unless somebody has gone on without it.
            Some(present) if self.main.id.is_at(&self.path) => {
                !self.log_path.exists() && present.0 == self.seen.load(Ordering::Relaxed)
            }
            Some(_) => !self.log_id.is_at(&self.log_path),
        }
    }

    fn is_in_place(&self) -> bool {
        self.main.id.is_at(&self.path) && self.log_id.is_at(&self.log_path)
    }
}
