//! Reads a text file line by line, and says where it is wrong.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use starforest::BoxError;

use super::Result;

/// A file, at one of its lines. Blank lines, line ends, tabs and a byte-order mark do not matter.
pub struct Lines {
    path: PathBuf,
    reader: BufReader<File>,
    line: String,
    number: usize,
    /// The lines up to the next line feed, last first: a carriage return ends one too.
    ahead: Vec<String>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
        let (path, reader) = (path.into(), BufReader::new(file));
        Ok(Self { path, reader, line: String::new(), number: 0, ahead: Vec::new() })
    }

    /// Moves to the next line that is not blank, if there is one.
    pub fn advance(&mut self) -> Result<bool> {
        self.line.clear();
        while self.line.is_empty() {
            if self.ahead.is_empty() {
                self.read_ahead().map_err(|error| format!("{}: {error}", self.path.display()))?;
            }
            let Some(line) = self.ahead.pop() else { return Ok(false) };
            (self.line, self.number) = (line, self.number + 1);
        }
        Ok(true)
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        let mut bytes = Vec::new();
        if self.reader.read_until(b'\n', &mut bytes)? > 0 {
            // A comment may be in any encoding.
            let text = String::from_utf8_lossy(&bytes);
            let lines = text.trim_start_matches('\u{feff}').trim_end().rsplit('\r');
            self.ahead.extend(lines.map(|line| line.trim().to_owned()));
        }
        Ok(())
    }

    /// Moves to the next line with more than a comment, which runs from `mark` to the line's end.
    pub fn advance_past_comments(&mut self, mark: char) -> Result<bool> {
        while self.advance()? {
            let content = self.line.split(mark).next().unwrap_or_default();
            self.line.truncate(content.trim_end().len());
            if !self.line.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The current line, trimmed.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// The current line's words, which must be `N`, as `form` describes them.
    pub fn words<const N: usize>(&self, form: &str) -> Result<[&str; N]> {
        let words: Vec<_> = self.line.split_whitespace().collect();
        words.try_into().map_err(|_| self.expected(form, &self.line))
    }

    pub fn integer(&self, word: &str) -> Result<u64> {
        word.parse().map_err(|_| self.expected("an integer of 0 or more", word))
    }

    /// A finite number, with an exponent as in C or in Fortran.
    pub fn real(&self, word: &str) -> Result<f64> {
        let value = word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse::<f64>());
        value
            .ok()
            .filter(|value| value.is_finite())
            .ok_or_else(|| self.expected("a finite number", word))
    }

    /// An error at the current line.
    pub fn error(&self, reason: impl Display) -> BoxError {
        format!("{}:{}: {reason}", self.path.display(), self.number.max(1)).into()
    }

    pub fn expected(&self, wanted: &str, found: &str) -> BoxError {
        match found.chars().take(60).collect::<String>().as_str() {
            "" => self.error(format!("expected {wanted}, but the file ends")),
            start => self.error(format!("expected {wanted}, but found {start:?}")),
        }
    }
}
