//! Reads one transcript file: from the cache as far as that goes, and a large one on all threads.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use rayon::prelude::*;

use super::Reading;
use super::cache::{self, Cache, Coverage};
use super::digest::{self, Batch, Digest, Scan};
use super::discover::Source;
use super::lines::Window;
use super::sniff::Format;
use crate::response::Agent;

/// The digest of a file, and whether its format was recognised.
pub(crate) fn digest(
    source: &Source,
    cache: Option<&Cache>,
    reading: &Reading<'_>,
) -> io::Result<(Digest, bool)> {
    let stamp = source.stamp;
    let cached = cache.and_then(|cache| cache.load(&source.path));
    let recognised = match &cached {
        Some((covered, _)) if covered.stamp == stamp => Some(covered.format),
        _ => source.sniff()?,
    };
    // Claude Code has the most kinds of record, so its files are the likeliest to start oddly.
    let format = recognised.unwrap_or(Format::Lines(Agent::Claude));
    let seekable = !source.is_compressed() && format != Format::GeminiDocument;
    let only_grew = |covered: &Coverage| {
        seekable
            && covered.format == format
            && covered.stamp.inode == stamp.inode
            && covered.stamp.size < stamp.size
            && cache::fingerprint(&source.path, covered.offset)
                .is_ok_and(|it| it == covered.fingerprint)
    };
    let (mut digest, mut offset, current) = match cached {
        Some((covered, digest)) if covered.stamp == stamp => (digest, covered.offset, true),
        Some((covered, digest)) if only_grew(&covered) => (digest, covered.offset, false),
        _ => (Digest::default(), 0, false),
    };
    (reading.advance)(offset);

    let name = source.name();
    let mut unfinished = Batch::default();
    if seekable {
        // A wave of windows is read at once and folded before the next, which bounds the memory.
        let (first, step) = (offset, reading.window_bytes);
        let starts: Vec<u64> = (first..stamp.size).step_by(step as usize).collect();
        for wave in starts.chunks(4 * rayon::current_num_threads().min(8)) {
            let read = |&start: &u64| {
                (reading.advance)(step.min(stamp.size - start));
                window(source, format, start, step, start > first)
            };
            for scan in wave
                .par_iter()
                .map(read)
                .collect::<io::Result<Vec<Scan>>>()?
            {
                digest.fold(scan.finished, &name);
                offset = scan.finished_at.unwrap_or(offset);
                if scan.unfinished.lines > 0 {
                    unfinished = scan.unfinished;
                }
            }
        }
    } else if !current {
        let scan = digest::scan(&mut source.open()?, format, &name, Window::WHOLE)?;
        digest.fold(scan.finished, &name);
        digest.fold(scan.unfinished, &name);
        offset = stamp.size;
        (reading.advance)(offset);
    }

    if let (Some(cache), Some(format), false) = (cache, recognised, current)
        && let Ok(fingerprint) = cache::fingerprint(&source.path, offset)
    {
        cache.store(
            &source.path,
            Coverage {
                stamp,
                format,
                offset,
                fingerprint,
            },
            &digest,
        );
    }
    digest.fold(unfinished, &name);
    let recognised = recognised.is_some() || !digest.responses.is_empty();
    Ok((digest, recognised))
}

/// The lines that start within `length` bytes from `start`.
fn window(
    source: &Source,
    format: Format,
    start: u64,
    length: u64,
    mid_line: bool,
) -> io::Result<Scan> {
    // The byte before the window tells whether a line starts exactly on its edge.
    let from = start - u64::from(mid_line);
    let mut file = File::open(&source.path)?;
    file.seek(SeekFrom::Start(from))?;
    let window = Window {
        skip_first: mid_line,
        end: start + length - from,
        ..Window::WHOLE
    };
    // What the agent appends from now on is left for the next run, as the stamp says.
    let mut stream = file.take(source.stamp.size - from);
    let mut scan = digest::scan(&mut stream, format, &source.name(), window)?;
    scan.finished_at = scan.finished_at.map(|offset| from + offset);
    Ok(scan)
}
