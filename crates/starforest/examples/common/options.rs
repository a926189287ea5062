//! The command line.

use std::ffi::OsString;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{Result, refuse};

const DEFAULT_RANKS: usize = 4;
const MOST_RANKS: usize = 4096;
const COMMON: &str = "
  --ranks N  the number of thread ranks (4); under an MPI launcher, the launcher decides
  --help  print this";

/// An example's options, which its usage text declares. If the first line has `FILE` in it, a file
/// may be named. A line `  --name VALUE  text` or `  --name  text` declares an option.
pub struct Options {
    usage: &'static str,
    given: Vec<(String, String)>,
    file: Option<PathBuf>,
}

impl Options {
    pub(super) fn from_command_line(usage: &'static str) -> Result<Self> {
        let mut options = Self { usage, given: Vec::new(), file: None };
        let takes_file = usage.lines().next().is_some_and(|line| line.contains("FILE"));
        let mut words = std::env::args_os().skip(1);
        while let Some(word) = words.next() {
            if word.as_encoded_bytes().starts_with(b"-") {
                options.take_option(&word.to_string_lossy(), &mut words)?;
            } else if takes_file && options.file.is_none() {
                options.file = Some(word.into());
            } else {
                return refuse(format!("unexpected argument {word:?}; see --help"));
            }
        }
        options.number("--ranks", DEFAULT_RANKS, 1..=MOST_RANKS)?;
        Ok(options)
    }

    fn take_option(&mut self, word: &str, rest: &mut impl Iterator<Item = OsString>) -> Result {
        let word = if word == "-h" { "--help" } else { word };
        let (name, attached) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        let Some((form, _)) =
            self.declared().find(|(form, _)| form.split(' ').next() == Some(name))
        else {
            return refuse(format!("unknown option {name}; see --help"));
        };
        let value = match (form == name, attached) {
            (true, None) => String::new(),
            (true, Some(_)) => return refuse(format!("{name} takes no value")),
            (false, Some(value)) => value.into(),
            (false, None) => {
                let value = rest.next().ok_or(format!("{name} needs a value: {form}"))?;
                value
                    .into_string()
                    .map_err(|value| format!("{name} is {value:?}, which is not UTF-8"))?
            }
        };
        self.given.push((name.into(), value));
        Ok(())
    }

    /// Each option's form and description.
    fn declared(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let lines =
            self.usage.lines().chain(COMMON.lines()).filter(|line| line.starts_with("  --"));
        lines.map(str::trim).map(|line| line.split_once("  ").unwrap_or((line, "")))
    }

    pub(super) fn help(&self) -> String {
        let summary: Vec<_> = self.usage.lines().filter(|line| !line.starts_with("  --")).collect();
        let options = self.declared().map(|(form, text)| format!("\n  {form:<18}{}", text.trim()));
        format!("usage: {}\n{}", summary.join("\n"), options.collect::<String>())
    }

    pub(super) fn ranks(&self) -> usize {
        self.text("--ranks").and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_RANKS)
    }

    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name).is_some()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.given.iter().rfind(|given| given.0 == name).map(|given| given.1.as_str())
    }

    /// An integer option. Every rank must ask, since a bad value makes all of them give up.
    pub fn number<T>(&self, name: &str, default: T, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + Ord + Display,
    {
        let Some(text) = self.text(name) else { return Ok(default) };
        let (least, most) = (range.start(), range.end());
        match text.parse() {
            Ok(value) if range.contains(&value) => Ok(value),
            _ => {
                refuse(format!("{name} is {text:?}, but must be an integer from {least} to {most}"))
            }
        }
    }
}
