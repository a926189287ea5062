//! Runs other programs.

mod group;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use self::group::Group;
use crate::Result;

/// The command as it would be typed.
pub fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}

fn cannot_start(command: &Command, error: &std::io::Error) -> String {
    format!("cannot start {}: {error}", command.get_program().display())
}

/// Runs `command` to its end, with our output, and fails if it does.
pub fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| cannot_start(command, &error))?;
    if !status.success() {
        return Err(format!("`{}` failed ({status})", describe(command)).into());
    }
    Ok(())
}

/// What `command` prints, if it starts and succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Finds a program as a shell would.
pub fn which(program: impl AsRef<Path>) -> Option<PathBuf> {
    let program = program.as_ref();
    if program.components().count() > 1 {
        return std::path::absolute(program).ok().filter(|path| path.is_file());
    }
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|directory| directory.join(program)).find(|path| path.is_file())
}

/// A line of a supervised program.
pub enum Line {
    Out(String),
    Err(String),
}

/// Runs `command`, handing each line to `listener`, which says whether it shows progress. After
/// `patience` without any, ends the command and all that it started, and returns `None`.
pub fn supervise(
    command: &mut Command,
    patience: Duration,
    mut listener: impl FnMut(Line) -> bool,
) -> Result<Option<ExitStatus>> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(command).map_err(|error| cannot_start(command, &error))?;
    let (sender, lines) = mpsc::channel();
    forward(group.leader.stdout.take(), Line::Out, sender.clone());
    forward(group.leader.stderr.take(), Line::Err, sender);
    let mut deadline = Instant::now() + patience;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match lines.recv_timeout(left) {
            Ok(line) => {
                if listener(line) {
                    deadline = Instant::now() + patience;
                }
            }
            Err(RecvTimeoutError::Disconnected) => return Ok(group.wait_until(deadline)?),
            Err(RecvTimeoutError::Timeout) => break,
        }
    }
    Ok(None)
}

fn forward(pipe: Option<impl Read + Send + 'static>, kind: fn(String) -> Line, to: Sender<Line>) {
    let lines = pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n'));
    thread::spawn(move || {
        lines
            .map_while(|line| line.ok())
            .try_for_each(|line| to.send(kind(String::from_utf8_lossy(&line).into_owned())))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_command_is_ended_with_its_children() {
        let mut command = Command::new("sh");
        command.args(["-c", "sleep 1000 & echo $!; wait"]);
        let mut child = None;
        let status = supervise(&mut command, Duration::from_secs(2), |line| {
            if let Line::Out(id) = line {
                child = Some(id);
            }
            true
        });
        assert!(status.unwrap().is_none());
        // Gone, or a zombie that nobody has collected yet.
        let state =
            || output(Command::new("ps").args(["-o", "stat=", "-p", child.as_ref().unwrap()]));
        let ended = |_| {
            thread::sleep(Duration::from_millis(20));
            state().is_none_or(|state| state.starts_with('Z'))
        };
        assert!((0..500).any(ended));
    }
}
