//! Processes of the built binary.

use std::{env, ffi::OsStr, fs, path::Path, process::Stdio, time::Duration};

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::{SECRET, eventually, patiently};

/// A command that runs the binary, untouched by the caller's own `WORLDKEEP_*` variables.
/// `WORLDKEEP_TEST_BINARY` names another binary than the one that was built with the test.
pub fn worldkeep(args: &[&str]) -> Command {
    let test = env::current_exe().expect("the test has a path");
    let built = || test.ancestors().nth(2).expect("tests lie in target/PROFILE/deps").join("worldkeep");
    let binary = env::var_os("WORLDKEEP_TEST_BINARY").map_or_else(built, Into::into);
    assert!(binary.exists(), "{} is not built: run tests/run", binary.display());
    let mut command = Command::new(binary);
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("WORLDKEEP_")) {
        command.env_remove(name);
    }
    command.args(args);
    command
}

/// Runs the binary to its end.
pub async fn run(args: &[&str]) -> Finished {
    Process::start(args).finish().await
}

/// A running process. Dropping it kills it, and shows its log if the test is failing.
pub struct Process {
    child: Child,
    name: String,
    output: TempDir,
}

impl Process {
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(&mut worldkeep(args))
    }

    /// A service or a command of one of the harness's clusters.
    pub fn with_secret(args: &[impl AsRef<OsStr>]) -> Self {
        Self::spawn(worldkeep(&[]).args(args).env("WORLDKEEP_SECRET", SECRET))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let file = |name| fs::File::create(output.path().join(name)).unwrap();
        command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr")).kill_on_drop(true);
        let program = Path::new(command.as_std().get_program()).file_name().unwrap_or_default();
        let name = format!(
            "{} {}",
            program.display(),
            command.as_std().get_args().next().unwrap_or_default().display()
        );
        let child =
            command.spawn().unwrap_or_else(|error| panic!("cannot start {name} ({error}): run tests/run"));
        Self { child, name, output }
    }

    /// Waits for `ready on ADDR`, and returns the address.
    pub async fn ready(&mut self) -> String {
        eventually("a service to be ready", async || {
            assert!(self.is_running(), "{} ended instead of serving", self.name);
            Some(self.stdout().split_once('\n')?.0.strip_prefix("ready on ")?.to_owned())
        })
        .await
    }

    pub fn id(&self) -> u32 {
        self.child.id().unwrap_or_else(|| panic!("{} has ended", self.name))
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// The most memory that it has had at once. `None` once it has ended, and where there is no `/proc`.
    pub fn peak_memory_kib(&self) -> Option<u64> {
        let status = self.proc_file("status")?;
        status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
    }

    /// The processor time that it has used, to 10 ms. `None` as above.
    pub fn cpu_time(&self) -> Option<Duration> {
        let stat = self.proc_file("stat")?;
        let user_and_system = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        user_and_system.map(|ticks| Some(Duration::from_millis(10 * ticks.parse::<u64>().ok()?))).sum()
    }

    fn proc_file(&self, name: &str) -> Option<String> {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.id()?)).ok()
    }

    /// Sends a signal such as `TERM`, `KILL`, `STOP` or `CONT`.
    pub fn signal(&self, name: &str) {
        let id = self.id();
        let sent = std::process::Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status();
        assert!(sent.unwrap().success());
    }

    /// Sends SIGKILL, and waits until the process is gone.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    /// Sends SIGTERM, and waits for the end.
    pub async fn stop(self) -> Finished {
        self.signal("TERM");
        self.finish().await
    }

    pub async fn finish(mut self) -> Finished {
        let status = patiently(&format!("{} to end", self.name), self.child.wait()).await.unwrap();
        Finished { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }

    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap_or_default()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the log of {}\n{}", self.name, self.stderr());
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Asserts an orderly failure whose last line holds `cause`.
    #[track_caller]
    pub fn failure(self, cause: &str) -> Self {
        let last = self.stderr.lines().last().unwrap_or_default();
        assert!(
            self.code == Some(1) && last.starts_with("error: ") && last.contains(cause),
            "no {cause:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}
