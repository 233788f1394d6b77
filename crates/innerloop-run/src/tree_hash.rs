//! A hash of the whole tree, which the log records for a gate that declares no `inputs`.
//!
//! It never decides an outcome, so unlike the cache it may trust a file's inode and change time,
//! as git does. That keeps a quick gate quick in a large repository.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use blake3::Hash;

use crate::digest::{self, Digest};

const HEADER: &[u8] = b"innerloop tree hashes 1\n";
/// A file this young could change again without its times changing.
const SETTLED_SECONDS: i64 = 2;
/// A larger file stands in the hash by its size and times alone.
const LARGEST_READ: u64 = 16 << 20;

type Key = [u8; blake3::OUT_LEN];

/// Hashes `files` under `root`, reading only those that the file `memo` does not know.
pub(crate) fn hash_tree(root: &Path, files: &[PathBuf], memo: &Path) -> Hash {
    let stored = fs::read(memo).unwrap_or_default();
    let (keys, _) = stored.strip_prefix(HEADER).unwrap_or_default().as_chunks();
    let known: HashMap<&Key, &Key> = keys.as_chunks().0.iter().map(|[a, b]| (a, b)).collect();
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
    let settled = since_epoch.map_or(0, |now| now.as_secs().cast_signed()) - SETTLED_SECONDS;

    let (mut tree, mut updated) = (Digest::default(), HEADER.to_vec());
    for name in files {
        let path = root.join(name);
        let Ok(metadata) = fs::symlink_metadata(&path) else {
            continue;
        };
        let stamp = stamp(&metadata);
        let content = match known.get(stamp.as_bytes()) {
            Some(&&content) => Hash::from_bytes(content),
            None if metadata.len() > LARGEST_READ => stamp,
            None => digest::of_file(&path).unwrap_or(stamp),
        };
        if metadata.is_file() && metadata.ctime() < settled {
            updated.extend(stamp.as_bytes().iter().chain(content.as_bytes()));
        }
        tree.add(name.as_os_str().as_encoded_bytes());
        tree.add(content.as_bytes());
    }
    if updated != stored {
        // Without the memo, the next run only reads more.
        let _ = crate::cache::replace(memo, &updated);
    }
    tree.finish()
}

fn stamp(metadata: &Metadata) -> Hash {
    let parts = [
        metadata.ino().cast_signed(),
        metadata.len().cast_signed(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    blake3::hash(parts.map(i64::to_le_bytes).as_flattened())
}
