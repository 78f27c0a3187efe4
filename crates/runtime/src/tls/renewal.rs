//! Keeps a value up with the files that it is made from.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::{sync::watch, task, time};

use super::{FileError, pem::File};

const INTERVAL: Duration = Duration::from_secs(2);

/// The files must be sound now. If they later are not, such as halfway through a renewal, the last value stays.
pub fn follow<T: Send + Sync + 'static, const N: usize>(
    paths: [&Path; N],
    make: fn(&[File; N]) -> Result<T, FileError>,
) -> Result<watch::Receiver<Arc<T>>, FileError> {
    let paths = paths.map(Path::to_owned);
    let mut used = read(&paths)?;
    let (sender, receiver) = watch::channel(Arc::new(make(&used)?));
    tokio::spawn(async move {
        let mut logged = String::new();
        while time::timeout(INTERVAL, sender.closed()).await.is_err() {
            let paths = paths.clone();
            let Ok(files) = task::spawn_blocking(move || read(&paths)).await else { return };
            let outcome = files.and_then(|files| {
                if files != used {
                    sender.send_replace(Arc::new(make(&files)?));
                    tracing::info!("using the renewed {}", files[0].path.display());
                    used = files;
                }
                Ok(())
            });
            let fault = outcome.err().map(|error| error.to_string()).unwrap_or_default();
            if !fault.is_empty() && fault != logged {
                tracing::warn!("keeping the certificates in use: {fault}");
            }
            logged = fault;
        }
    });
    Ok(receiver)
}

fn read<const N: usize>(paths: &[PathBuf; N]) -> Result<[File; N], FileError> {
    let files: Vec<File> = paths.iter().map(|path| File::read(path)).collect::<Result<_, _>>()?;
    Ok(files.try_into().unwrap_or_else(|_| unreachable!("there is a file for each path")))
}
