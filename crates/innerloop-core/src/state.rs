//! Folders of local state. Deleting them is always safe, and commands work without them.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// The name of the folder, at the root, of the run log and the run cache.
pub const LOCAL_FOLDER: &str = ".innerloop";

/// `.innerloop/`, created if need be, or `None` where it cannot be.
pub fn local_folder(root: &Path) -> Option<PathBuf> {
    let folder = root.join(LOCAL_FOLDER);
    // A repository could commit a link of this name, to have the tool write somewhere else.
    if folder.is_symlink() {
        return None;
    }
    fs::create_dir_all(&folder).ok()?;
    let ignore = folder.join(".gitignore");
    if !ignore.is_symlink() && !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
        fs::write(ignore, "*\n").ok()?;
    }
    Some(folder)
}

/// `$XDG_CACHE_HOME/innerloop/NAME`, private to the user, or `None` where it cannot be created.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    let absolute = |variable| {
        std::env::var_os(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?;
    let folder = caches.join("innerloop").join(name);
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .ok()?;
    Some(folder)
}
