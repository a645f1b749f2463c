//! Keeping what has been found out about a file. A cache that cannot be read or written only costs time.

use crate::{Error, at};
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

type Stamp = (u64, Option<SystemTime>);

/// A rebuilt file takes the place of its earlier self. `topic` must change whenever the type or its meaning does.
pub(crate) fn cached<T: Serialize + DeserializeOwned>(
    file: &Path,
    topic: &str,
    find_out: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let metadata = at(file, file.metadata())?;
    let stamp: Stamp = (metadata.len(), metadata.modified().ok());
    let folder = plumb_sandbox::cache_folder().join("coverage");
    let path = folder.join(format!("{:016x}.{topic}", FxBuildHasher.hash_one(file)));
    let stored = std::fs::read(&path).ok().and_then(|bytes| postcard::from_bytes::<(Stamp, T)>(&bytes).ok());
    if let Some((_, answer)) = stored.filter(|stored| stored.0 == stamp) {
        return Ok(answer);
    }
    let answer = find_out()?;
    let store = || {
        std::fs::create_dir_all(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(&postcard::to_stdvec(&(stamp, &answer)).map_err(io::Error::other)?)?;
        draft.persist(&path).map_err(|error| error.error)
    };
    drop(store());
    Ok(answer)
}
